import { BrokerError } from "../message/errors.ts";
import { adminOver } from "./admin.ts";
import { QuietWatch } from "./amqp/quiet-watch.ts";
import type { Admin } from "./api/admin.ts";
import type { Client, ClientEvents, ClientState, Transaction, WaitOptions } from "./api/client.ts";
import type { DestinationOptions, Queue, Topic } from "./api/destinations.ts";
import type { Space } from "./api/space.ts";
import { openQueue, openTopic, type Services } from "./destinations.ts";
import type { Events } from "./events.ts";
import type { Line } from "./line.ts";
import { optional, unlessAborted } from "./promises.ts";
import { Receivers } from "./receiving/receivers.ts";
import type { QueueWorker } from "./receiving/worker.ts";
import { Requests } from "./requests.ts";
import { Senders } from "./sending/senders.ts";
import { openSpace } from "./space.ts";
import { after } from "./time.ts";
import { Coordinator } from "./transactions/coordinator.ts";
import { runTransaction } from "./transactions/transaction.ts";

export interface ClientSettings {
  readonly id: string;
  readonly timeoutMs: number;
  readonly bufferBytes: number;
}

export class ConnectedClient implements Client {
  readonly admin: Admin;
  readonly #line: Line;
  readonly #events: Events;
  readonly #timeoutMs: number;
  readonly #senders: Senders;
  readonly #receivers: Receivers;
  readonly #coordinator: Coordinator;
  readonly #workers = new Set<QueueWorker>();
  readonly #services: Services;
  #closed: Promise<void> | undefined;
  /** Only once its workers' handlers have finished, since they may need it. */
  #isClosed = false;

  constructor(line: Line, events: Events, { id, timeoutMs, bufferBytes }: ClientSettings) {
    this.#line = line;
    this.#events = events;
    this.#timeoutMs = timeoutMs;
    this.#senders = new Senders(line, id, bufferBytes);
    this.#receivers = new Receivers(line, events);
    this.#coordinator = new Coordinator(line, id);
    const requests = new Requests(line, this.#senders, this.#receivers);
    this.#services = {
      line,
      events,
      send: (address, body, options) => this.#ifOpen(this.#senders).send(address, body, options),
      request: (address, body, options) => this.#ifOpen(requests).request(address, body, options),
      receivers: () => this.#ifOpen(this.#receivers),
      workers: this.#workers,
    };
    this.admin = adminOver(this.queue("$admin"));
  }

  get state(): ClientState {
    return this.#line.state;
  }

  on<Name extends keyof ClientEvents>(event: Name, listener: (detail: ClientEvents[Name]) => void): () => void {
    return this.#events.on(event, listener);
  }

  queue<Body, Sent = Body>(name: string, options?: DestinationOptions<Body, Sent>): Queue<Body, Sent> {
    return openQueue(this.#services, name, options?.schema) as Queue<Body, Sent>;
  }

  topic<Body, Sent = Body>(name: string, options?: DestinationOptions<Body, Sent>): Topic<Body, Sent> {
    return openTopic(this.#services, name, options?.schema) as Topic<Body, Sent>;
  }

  space<Tuple extends object>(name: string): Space<Tuple> {
    return openSpace(this, name);
  }

  async transaction<Result>(
    work: (transaction: Transaction) => Result | Promise<Result>,
    { signal }: WaitOptions = {},
  ): Promise<Result> {
    const parts = { client: this, coordinator: this.#coordinator, senders: this.#ifOpen(this.#senders) };
    return unlessAborted(runTransaction(parts, work, signal), signal);
  }

  close(): Promise<void> {
    this.#closed ??= optional(this.#shutDown());
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #ifOpen<Part>(part: Part): Part {
    if (!this.#isClosed) return part;
    throw new BrokerError("CLOSED", "The client has been closed.");
  }

  async #shutDown(): Promise<void> {
    const line = this.#line;
    // A handler may be waiting for a broker that never comes back.
    const outage = new QuietWatch(this.#timeoutMs, () => line.failure && line.close());
    while (this.#workers.size > 0) await Promise.all(Array.from(this.#workers, (worker) => worker.finishHandlers()));
    outage.stop();
    this.#isClosed = true;
    const receiversStopped = this.#receivers.stop();
    await this.#senders.finish(this.#timeoutMs);
    await this.#coordinator.finish(this.#timeoutMs);

    const cancel = after(this.#timeoutMs, () => line.latest.abandon(`it did not answer within ${this.#timeoutMs} ms`));
    await receiversStopped;
    this.#receivers.abandonHeld();
    this.#senders.sayGoodbye();
    const cause = await line.close();
    cancel();

    if (cause === undefined || !line.latest.sessions.main.settlements.inDoubt) return;
    const doubt = "It may have missed the last acknowledgements, and would then deliver those messages again.";
    throw new BrokerError(cause.code, `${cause.message} ${doubt}`, { cause });
  }
}
