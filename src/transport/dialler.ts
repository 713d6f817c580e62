// What a bridge asks of a protocol: one connection to another broker, which carries messages one way.
import type { ByteWriter } from "../message/byte-writer.ts";
import type { Destination } from "../message/destination.ts";
import type { BrokerError } from "../message/errors.ts";
import type { Message } from "../message/message.ts";

export type DialledProtocol = "amqp" | "amqp091" | "mqtt" | "stomp";

export interface DialRequest {
  readonly host: string;
  readonly login: { readonly user: string; readonly password: string } | undefined;
  readonly vhost: string | undefined;
  /** The same on every connection. It also names what the other broker keeps for a subscription to a topic. */
  readonly clientId: string;
  readonly direction: "in" | "out";
  /** The source or the target there, which may be a pattern. */
  readonly destination: Destination;
  /** That broker's own spelling of it, if the user gave one. */
  readonly address: string | undefined;
  /** For a queue, where only that broker can leave the other messages in place. */
  readonly selector: string | undefined;
  readonly maxInFlight: number;
  readonly maxBodyBytes: number;
  readonly heartbeatMs: number;
  readonly mqttVersion: "3.1.1" | "5";
  now(): number;
}

export interface DialledWire {
  /** What is written here goes out at the end of the turn. */
  writer(): ByteWriter;
  /** From now on `beat` goes out at that interval, and silence for `silenceMs` ends the connection. 0 is never. */
  keepAlive(beat: Uint8Array, intervalMs: number, silenceMs: number): void;
}

/** A message that its source keeps until `ack`. */
export interface Arrival {
  /** It owns its bytes, and its destination is where it comes from. Absent if it was larger than `maxBodyBytes`. */
  readonly message: Message | undefined;
  /** The source's id for it, which is the same if it comes again. */
  readonly id?: string | undefined;
  ack(): void;
  /** In place of `ack`: it stays at its source, and should not hold up the others. */
  leave?(): void;
}

export interface DialListener {
  /** Logged in, and subscribed or free to send. Messages may arrive before this. */
  ready(): void;
  arrived(arrival: Arrival): void;
}

/** Called with nothing once the target has the message, and not at all if the connection ends first. */
export type Answer = (refusal?: BrokerError) => void;

export interface Dialled {
  /** The bytes are its to keep and change. Whatever it throws ends the connection. */
  data(chunk: Buffer): void;
  /** To the message's destination. Its body is whole, and it has a `dedupId` that no other unanswered one has. */
  send(message: Message, answer: Answer): void;
  /** Writes what ends the connection in good order, and keeps any subscription. */
  sayGoodbye(): void;
}

export type Dialler = (wire: DialledWire, request: DialRequest, listener: DialListener) => Dialled;
export type Diallers = Readonly<Record<DialledProtocol, () => Promise<{ readonly dial: Dialler }>>>;
