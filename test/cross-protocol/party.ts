import type { Inbox } from "../stomp/clients.ts";
import type { BodyRow, ValueRow } from "./samples.ts";

/** A message in its client's own terms. */
export interface Content {
  body?: unknown;
  contentType?: string;
  properties?: Record<string, unknown>;
  /** Further fields or options of that client's. */
  more?: object;
}

export interface Received extends Content {
  /** The body's bytes, or those of its text. */
  bytes: Buffer;
  /** The topic's name, as this protocol spells it. */
  topic: string;
  /** As the client gave it. */
  native: unknown;
}

/** A protocol's real client. Topics are named in its own spelling, and all that it sends is persistent. */
export interface Client extends AsyncDisposable {
  /** Resolves once the broker has confirmed it. */
  send(topic: string, content: Content): Promise<unknown>;
  subscribe(topic: string): Promise<Inbox<Received>>;
  /** Gathers the topic's messages from now on, across restarts; called again, it gives them. */
  subscribeDurably(topic: string): Promise<Inbox<Received>>;
  /** Sends a request in its protocol's usual way, and resolves with the reply. */
  request(topic: string, text: string): Promise<{ text: string; isCorrelated: boolean }>;
  reply(request: Received, text: string): Promise<unknown>;
}

/** One protocol's part in the tests. To add a protocol, write one of these and list it in `parties.ts`. */
export interface Party {
  name: string;
  /** Parties of one format get each other's messages unconverted. */
  format: string;
  connect(broker: { port: number }): Promise<Client>;
  sends: {
    bodies: [BodyRow, Content][];
    values: Partial<Record<ValueRow, unknown>>;
    /** A large body, as text and as bytes. */
    text(text: string): Content;
    bytes(bytes: Buffer): Content;
  };
  /** Absent if it only sends. */
  sees?: {
    bodies: Record<BodyRow, [body: unknown, contentType: string | undefined]>;
    /** `undefined` where the property is left out. */
    values: Partial<Record<ValueRow, unknown>>;
  };
  hasReplies: boolean;
}
