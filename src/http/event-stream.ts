import type { ServerResponse } from "node:http";
import { EVENT_STREAM, type EventSink, type StreamedEvent } from "../admin/operation.ts";
import { problemOf } from "../admin/problem.ts";
import type { Scheduler, Timer } from "../core/api/index.ts";
import type { BrokerError } from "../message/errors.ts";

/** Well within the minute after which proxies drop a silent connection. */
const HEARTBEAT_MS = 15_000;
/** A reader that has taken nothing for this many heartbeats is dropped. */
const STALLED_BEATS = 4;

/** An answer in Server-Sent Events. */
export class EventStream implements EventSink {
  readonly #response: ServerResponse;
  readonly #scheduler: Scheduler;
  #heartbeat: Timer | undefined;
  #stalledBeats = 0;

  constructor(response: ServerResponse, scheduler: Scheduler) {
    this.#response = response;
    this.#scheduler = scheduler;
  }

  get isOpen(): boolean {
    return this.#heartbeat !== undefined;
  }

  open(drained: () => void): void {
    const response = this.#response;
    response.writeHead(200, {
      "content-type": EVENT_STREAM,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      "x-accel-buffering": "no",
      connection: "close",
    });
    response.on("drain", () => {
      this.#stalledBeats = 0;
      drained();
    });
    this.#beat();
    if (response.req.method === "HEAD") response.end();
  }

  // JSON has no line breaks, so nothing in a message can pass for a field of the event.
  send({ id, data }: StreamedEvent): boolean {
    return this.#response.write(`${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`);
  }

  /** The last event says why. It is not called `error`, which is a browser's word for a lost connection. */
  end(cause: BrokerError): void {
    this.#heartbeat?.cancel();
    if (!this.#response.writableEnded) this.#response.end(`event: end\ndata: ${JSON.stringify(problemOf(cause))}\n\n`);
  }

  #beat(): void {
    const response = this.#response;
    if (!response.writableNeedDrain) response.write(":\n\n");
    else if (++this.#stalledBeats > STALLED_BEATS) response.destroy();
    this.#heartbeat = this.#scheduler.after(HEARTBEAT_MS, () => this.#beat());
  }
}
