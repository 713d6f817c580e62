import { BrokerError, quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { type ArgumentReader, plainValue } from "../declared/arguments.ts";
import type { Link, Matcher } from "./exchange.ts";

const PROPERTIES = { message_id: "messageId", correlation_id: "correlationId", timestamp: "timestamp" } as const;
const PROPERTY_NAMES = Object.keys(PROPERTIES) as (keyof typeof PROPERTIES)[];

/**
 * Gives each key to one binding, in proportion to the weights that they have for keys. It is rendezvous hashing, so the
 * choice is the same after a restart, and a binding that comes or goes moves only its own share.
 */
export class HashMatcher implements Matcher {
  readonly readsMessages: boolean;
  readonly #header: string | undefined;
  readonly #property: keyof typeof PROPERTIES | undefined;
  readonly #shares = new Map<Link, { readonly seed: number; readonly weight: number }>();

  constructor(read: ArgumentReader) {
    this.#header = read.text("hash-header");
    this.#property = read.choice("hash-property", PROPERTY_NAMES);
    if (this.#header !== undefined && this.#property !== undefined) {
      throw read.invalid("hash-header", "cannot be given beside hash-property");
    }
    this.readsMessages = this.#header !== undefined || this.#property !== undefined;
  }

  add(link: Link): void {
    if (!/^[1-9]\d{0,8}$/.test(link.key)) {
      const cause = `A binding's key on a consistent-hash exchange is its weight, such as "1", and not ${quote(link.key)}.`;
      throw new BrokerError("INVALID_ARGUMENT", cause);
    }
    this.#shares.set(link, { seed: hashOf(link.id), weight: Number(link.key) });
  }

  delete(link: Link): void {
    this.#shares.delete(link);
  }

  match(key: string, message: Message): Iterable<Link> {
    const hash = hashOf(this.readsMessages ? this.#valueOf(message) : key);
    let winner: Link | undefined;
    let best = 0;
    for (const [link, { seed, weight }] of this.#shares) {
      const draw = (scramble(hash ^ seed) + 0.5) / 2 ** 32;
      const score = -weight / Math.log(draw);
      if (score <= best) continue;
      best = score;
      winner = link;
    }
    return winner === undefined ? [] : [winner];
  }

  #valueOf({ headers }: Message): string {
    const value = this.#property ? headers[PROPERTIES[this.#property]] : headers.properties.get(this.#header as string);
    return JSON.stringify(typeof value === "number" ? value : plainValue(value ?? null));
  }
}

// FNV-1a, and MurmurHash3's last step. They must never change, or an upgrade would send a key to another queue.
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return scramble(hash);
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
