import type { Queue } from "../core/queue/queue.ts";
import type { SubscriptionDefinition } from "../core/routing/definitions.ts";
import type { Subscription } from "../core/routing/subscription.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import { Destination, TEMPORARY_LEVEL } from "../message/destination.ts";
import { Message } from "../message/message.ts";
import type { Identity } from "./frames.ts";
import type { Posted } from "./members.ts";
import type { NoticeOf } from "./notices.ts";
import type { OwnNotices } from "./own-notices.ts";
import { pack, writeAddress } from "./parcel.ts";
import type { Routing } from "./routing.ts";

/** A temporary one, since those cross every link. The word goes against the flow that a link may be limited to. */
const FOR_ENDINGS = new Destination("topic", [TEMPORARY_LEVEL, "unsubscribe"]);

type Home = Posted<NoticeOf<"subscription">>;

export interface BranchesParts {
  readonly host: VirtualHost;
  readonly self: Identity;
  readonly routing: Routing;
  readonly notices: OwnNotices;
  readonly commonFormat: MessageFormat;
  /** Whether a member that has taken a notice back is still in the network. */
  isKnown(member: string): boolean;
  onFound(home: string): void;
}

/**
 * A durable subscription collects at its home: the broker where it was made. A subscriber that connects elsewhere gets
 * a branch, which topics do not feed. Messages move between the two on demand, as between the parts of a queue.
 */
export class Branches {
  readonly #parts: BranchesParts;
  readonly #here = new Map<string, Subscription>();
  readonly #homes = new Map<Queue, { readonly home: string; retract(): void }>();
  /** By the subscription's name. */
  readonly #elsewhere = new Map<string, Home>();

  constructor(parts: BranchesParts) {
    this.#parts = parts;
  }

  find(home: string): Subscription | undefined {
    return this.#here.get(home);
  }

  homeOf(queue: Queue): string | undefined {
    return this.#homes.get(queue)?.home;
  }

  homeFor(definition: SubscriptionDefinition): string | undefined {
    const known = this.#elsewhere.get(nameOf(definition));
    if (known === undefined || known.notice.owner !== definition.owner) return undefined;
    if (known.notice.selects === selectionOf(definition)) return known.notice.home;
    // As on one broker, another topic or selector replaces the subscription.
    this.#end(known);
    return undefined;
  }

  /** Also for a branch that has become a home. */
  add(subscription: Subscription): void {
    const { self, notices, onFound } = this.#parts;
    const { definition, queue, isDurable } = subscription;
    if (!isDurable) return;
    this.#drop(queue);
    const home = definition.home ?? `${self.id} ${queue.table.id}`;
    const about = { name: nameOf(definition), owner: definition.owner, selects: selectionOf(definition) };
    const retract = definition.home === undefined ? notices.post({ kind: "subscription", home, ...about }) : () => {};
    this.#homes.set(queue, { home, retract });
    this.#here.set(home, subscription);
    onFound(home);
  }

  /** Deleting a branch deletes its home. */
  remove({ definition, queue }: Subscription): void {
    this.#drop(queue);
    const known = this.#elsewhere.get(nameOf(definition));
    if (known !== undefined && known.notice.home === definition.home) this.#end(known);
  }

  /** As on one broker, that is refused while it has a consumer. */
  unsubscribe(home: string): void {
    const subscription = this.#here.get(home);
    if (subscription !== undefined && !subscription.hasConsumers) this.#parts.host.subscriptions.delete(subscription);
  }

  change(posted: Home, holds: boolean): void {
    const { host, isKnown } = this.#parts;
    const { member, notice } = posted;
    if (holds) {
      this.#elsewhere.set(notice.name, posted);
      return;
    }
    const current = this.#elsewhere.get(notice.name)?.notice;
    if (current === notice) this.#elsewhere.delete(notice.name);
    else if (current?.home === notice.home) return;
    const branch = this.#here.get(notice.home);
    if (branch?.definition.home === undefined) return;
    const wasUnsubscribed = isKnown(member.name) && notice.home.startsWith(member.id);
    if (wasUnsubscribed && !branch.hasConsumers) host.subscriptions.delete(branch);
    else host.subscriptions.promote(branch);
  }

  #drop(queue: Queue): void {
    const known = this.#homes.get(queue);
    known?.retract();
    this.#here.delete(known?.home ?? "");
    this.#homes.delete(queue);
  }

  /** The word travels as a message does, so it is not lost while a link is down. */
  #end({ member, notice }: Home): void {
    const { host, routing, commonFormat } = this.#parts;
    const blank = new Message(commonFormat, new Uint8Array(0), FOR_ENDINGS);
    const message = blank.withBytes(commonFormat.write(blank, { properties: new Map() }, { kind: "empty" }));
    message.id = host.context.store.nextId();
    message.durable = true;
    this.#elsewhere.delete(notice.name);
    for (const [neighbour, to] of routing.split([{ name: member.name }], FOR_ENDINGS)) {
      neighbour.pin(pack(message, FOR_ENDINGS, writeAddress({ to, ends: notice.home })));
    }
  }
}

function nameOf({ clientId, name }: SubscriptionDefinition): string {
  return JSON.stringify([clientId, name]);
}

function selectionOf({ topics, selector, notFrom, shared }: SubscriptionDefinition): string {
  return JSON.stringify([topics, selector, notFrom, shared]);
}
