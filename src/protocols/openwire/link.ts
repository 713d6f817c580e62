import type { Scheduler } from "../../core/api/index.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { FrameWire } from "../../transport/frame-wire.ts";
import type { Draft } from "./codec/layouts.ts";
import type { Enlistment } from "./consuming/in-flight.ts";
import type { Gathering } from "./gathering.ts";

/** The id of a command whose sender waits for an answer, or `undefined` if it does not. */
export type RequestId = number | undefined;

/** The connection, as its parts see it. */
export interface Link {
  readonly wire: FrameWire;
  readonly scheduler: Scheduler;
  readonly version: number;
  readonly shared: Shared;
  /** How many commands with an id have come on this socket. A client numbers them in a row, across reconnections. */
  readonly commandCount: number;
  write(command: Draft): void;
  answer(request: RequestId): void;
  /** Where there is no request to answer, the error goes to the client's exception listener. */
  refuse(request: RequestId, error: BrokerError): void;
  /** Stops or resumes reading, after the backlog has changed. */
  adjustReading(): void;
}

/** A connection that has logged in. */
export interface Holder {
  readonly user: string | undefined;
  /** Its client has come back on another socket. */
  giveWay(): void;
}

/** What one broker's OpenWire connections have in common. */
export interface Shared {
  brokerId(): string;
  /** By connection id. */
  readonly holders: Map<string, Holder>;
  /** What each XA branch has acknowledged, since any connection may settle it. */
  readonly enlistments: Map<string, Enlistment>;
  readonly gathering: Gathering;
  /** Numbers the deliveries. It starts from the time, so that a number from before a restart is below all new ones. */
  lastDispatch: number;
}
