import { createHash } from "node:crypto";
import { once } from "node:events";
import { hostname, networkInterfaces } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import type { MulticastDNS, QueryPacket, ResponsePacket } from "multicast-dns";
import type { DiscoverySettings } from "../../config/discovery-schema.ts";
import type { Logger } from "../../core/logger.ts";
import { placeIn } from "../../transport/addresses.ts";
import { urlOf } from "../../transport/peer.ts";
import { type Announcement, readAnnouncement, writeAnnouncement } from "./announcement.ts";
import type { Found, Source } from "./source.ts";

const SERVICE = "_posthorn._tcp.local";
const TTL_SECONDS = 120;
/** RFC 6762, 6: a record is multicast at most once a second. */
const ANSWER_EVERY_MS = 1000;
const LISTEN_FOR_MS = ANSWER_EVERY_MS + 200;
/** Packets get lost, so a broker is forgotten only once it has missed this many looks. */
const LOOKS_MISSED = 3;
const MAX_ADDRESSES = 8;
const MAX_TXT_STRING_BYTES = 255;

type Settings = NonNullable<DiscoverySettings["mdns"]>;
type Self = { readonly name: string; readonly url: string | undefined };

/** Announces this broker on the local network, and hears of those that sign with the same secret. */
export class MdnsSource implements Source {
  readonly description = "mdns";
  readonly #settings: Settings;
  readonly #self: Self;
  readonly #logger: Logger;
  readonly #signal: AbortSignal;
  readonly #heard = new Map<string, { found: Found; look: number }>();
  #socket: MulticastDNS | undefined;
  #looks = 0;
  #isResting = false;
  #owesAnswer = false;
  #hasMetStranger = false;

  constructor(settings: Settings, self: Self, logger: Logger, signal: AbortSignal) {
    this.#settings = settings;
    this.#self = self;
    this.#logger = logger;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#close());
  }

  async look(): Promise<Found[]> {
    const socket = this.#socket ?? (await this.#open());
    await new Promise<void>((resolve, reject) => {
      socket.query([{ name: SERVICE, type: "PTR" }], (error) => (error ? reject(error) : resolve()));
    });
    this.#looks++;
    await pause(LISTEN_FOR_MS, undefined, { signal: this.#signal });
    for (const [key, { look }] of this.#heard) if (this.#looks - look >= LOOKS_MISSED) this.#heard.delete(key);
    return [...this.#heard.values()].map(({ found }) => found);
  }

  async #open(): Promise<MulticastDNS> {
    if (this.#record().some((string) => Buffer.byteLength(string) > MAX_TXT_STRING_BYTES)) {
      throw new Error("this broker's name is too long to be announced");
    }
    const chosen = this.#settings.interface;
    if (chosen !== undefined && !interfaces().some(({ address }) => address === chosen)) {
      throw new Error(`no interface of this machine has the address ${chosen}`);
    }
    const { default: multicastDns } = await import("multicast-dns");
    this.#signal.throwIfAborted();
    // Bound to the interface's own address, it would hear no multicast.
    const socket = multicastDns({ interface: chosen, bind: "0.0.0.0" });
    this.#socket = socket;
    socket.on("error", () => this.#close());
    socket.on("query", (query) => this.#asked(query));
    socket.on("response", (response, { address }) => this.#hear(response, address));
    await once(socket, "ready", { signal: this.#signal });
    return socket;
  }

  #close(): void {
    this.#socket?.destroy();
    this.#socket = undefined;
  }

  #asked({ questions }: QueryPacket): void {
    if (!questions.some(({ name }) => name.toLowerCase() === SERVICE)) return;
    this.#owesAnswer = true;
    if (!this.#isResting) this.#answerIfOwed();
  }

  #answerIfOwed(): void {
    const { name, url } = this.#self;
    this.#isResting = this.#owesAnswer;
    if (!this.#owesAnswer || url === undefined) return;
    this.#owesAnswer = false;
    setTimeout(() => this.#answerIfOwed(), ANSWER_EVERY_MS).unref();

    // A broker's name need not be a valid label, nor unique across networks.
    const instance = `${createHash("sha256").update(`${name} ${url}`).digest("hex").slice(0, 16)}.${SERVICE}`;
    const { host: target, port } = placeIn(url);
    this.#socket?.respond({
      answers: [{ name: SERVICE, type: "PTR", ttl: TTL_SECONDS, data: instance }],
      additionals: [
        { name: instance, type: "SRV", ttl: TTL_SECONDS, data: { target, port } },
        { name: instance, type: "TXT", ttl: TTL_SECONDS, data: this.#record() },
      ],
    });
  }

  #record(): string[] {
    const { name, url = "" } = this.#self;
    // With TLS the name has to stay, for the certificate.
    const addresses = url.startsWith(`amqp://${hostname()}:`) ? ownAddresses() : [];
    return writeAnnouncement({ name, url, addresses }, this.#settings.secret);
  }

  #hear({ answers, additionals }: ResponsePacket, sender: string): void {
    for (const record of [...answers, ...additionals]) {
      if (record.type !== "TXT" || !record.name.toLowerCase().endsWith(`.${SERVICE}`)) continue;
      const announcement = readAnnouncement([record.data].flat().map(String), this.#settings.secret);
      if (announcement === undefined) this.#noteStranger(sender);
      else if (announcement.name !== this.#self.name) this.#note(announcement, sender);
    }
  }

  #note({ name, url, addresses }: Announcement, sender: string): void {
    // Anybody can repeat an announcement, so its sender counts only if it is among the addresses that were signed.
    const reachable = addresses.includes(sender) ? urlOf({ ...placeIn(url), host: sender }) : url;
    this.#heard.set(`${name} ${reachable}`, { found: { name, urls: [reachable] }, look: this.#looks });
  }

  #noteStranger(sender: string): void {
    if (!this.#hasMetStranger) this.#logger.warn("Ignoring a broker that announces with another secret", { sender });
    this.#hasMetStranger = true;
  }
}

const interfaces = () => Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);

function ownAddresses(): string[] {
  return interfaces()
    .filter(({ family, internal }) => family === "IPv4" && !internal)
    .map(({ address }) => address)
    .slice(0, MAX_ADDRESSES);
}
