import type { Inbox, Inboxes } from "../../../core/api/index.ts";
import type { Qos } from "../codec/packet.ts";
import { type Grant, type GrantedFilter, Grants } from "./grants.ts";
import type { Groups } from "./groups.ts";
import { NotedMap } from "./noted-map.ts";

/**
 * A session's subscriptions and unfinished exchanges. Each part is made on first use, so that an idle connection
 * costs little. The notes' names are stored, so they never change.
 */
export class SessionState {
  readonly clientId: string;
  readonly inboxes: Inboxes;
  readonly groups: Groups;
  /** A stored session has it from the start. */
  #inbox: Inbox | undefined;
  #grants: Grants | undefined = undefined;
  #shares: NotedMap<string, Grant> | undefined = undefined;
  #received: NotedMap<number, true> | undefined = undefined;
  #released: NotedMap<number, number> | undefined = undefined;
  #sentAt: NotedMap<number, Qos> | undefined = undefined;

  constructor(clientId: string, inboxes: Inboxes, groups: Groups, stored: Inbox | undefined) {
    this.clientId = clientId;
    this.inboxes = inboxes;
    this.groups = groups;
    this.#inbox = stored;
  }

  get isStored(): boolean {
    return this.#inbox?.durable === true;
  }

  /** By an operator, while the session lasted. */
  get isDeleted(): boolean {
    return this.#inbox?.isDeleted === true;
  }

  get inbox(): Inbox {
    this.#inbox ??= this.inboxes.create("session", this.clientId, false);
    return this.#inbox;
  }

  get grants(): Grants {
    if (this.#grants === undefined) {
      this.#grants = new Grants();
      for (const filter of this.inbox.filters()) this.#grants.set(filter as GrantedFilter);
    }
    return this.#grants;
  }

  /** The groups that it belongs to, by name. */
  get shares(): NotedMap<string, Grant> {
    this.#shares ??= new NotedMap(this.#inbox, "share", String);
    return this.#shares;
  }

  /** The identifiers of the client's QoS 2 messages that were taken, and await its PUBREL. */
  get received(): NotedMap<number, true> {
    this.#received ??= new NotedMap(this.#inbox, "received", Number);
    return this.#received;
  }

  /** The identifiers of QoS 2 deliveries that the client has, and that await its PUBCOMP, each with its turn. */
  get released(): NotedMap<number, number> {
    this.#released ??= new NotedMap(this.#inbox, "released", Number);
    return this.#released;
  }

  /** By position, the QoS of deliveries that were in flight when the subscriptions changed. */
  get sentAt(): NotedMap<number, Qos> {
    this.#sentAt ??= new NotedMap(this.#inbox, "sent", Number);
    return this.#sentAt;
  }

  /** After a restart. */
  rejoinGroups(): void {
    for (const name of this.shares.entries.keys()) this.groups.join(name);
  }

  discard(): void {
    this.#inbox?.delete();
    for (const name of this.#shares?.entries.keys() ?? []) this.groups.leave(name);
  }
}
