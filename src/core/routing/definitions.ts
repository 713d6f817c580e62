// What the store keeps with each durable table, to say whose it is. Destinations are written as their keys.
import type { InboxKind } from "../api/inbox.ts";

/** A queue, subscription or inbox that an operator has paused. */
export type Pausable = { readonly paused?: boolean };

export type QueueDefinition = Pausable & {
  readonly type: "queue";
  readonly vhost: string;
  readonly destination: string;
};

export type SubscriptionDefinition = Pausable & {
  readonly type: "subscription";
  readonly vhost: string;
  readonly name?: string;
  /** Absent where the name belongs to the whole virtual host. */
  readonly clientId?: string;
  readonly topics: readonly string[];
  readonly selector?: string;
  /** The publisher whose messages it leaves out. */
  readonly notFrom?: string;
  readonly shared: boolean;
  /** The user who made it, if the login was checked. */
  readonly owner?: string;
  /** For a branch, which no topic feeds: it takes its messages from this subscription on another broker. */
  readonly home?: string;
};

export type InboxDefinition = Pausable & {
  readonly type: "inbox";
  readonly vhost: string;
  readonly kind: InboxKind;
  readonly name: string;
};

/** A prepared XA branch. Its table holds its sends. */
export type PreparedDefinition = {
  readonly type: "prepared";
  readonly vhost: string;
  readonly xid: string;
  readonly preparedAt: number;
  readonly owner?: string;
  /** Its receives. */
  readonly locks: readonly (readonly [tableId: number, position: number])[];
};

/** The queues in which a virtual host keeps its topics' scheduled and retained messages. */
export type InternalDefinition = {
  readonly type: "scheduled" | "retained";
  readonly vhost: string;
};

export type OutboxDefinition = {
  readonly type: "outbox";
  readonly vhost: string;
  readonly neighbour: string;
};

export type Definition =
  | QueueDefinition
  | SubscriptionDefinition
  | InboxDefinition
  | PreparedDefinition
  | InternalDefinition
  | OutboxDefinition;
