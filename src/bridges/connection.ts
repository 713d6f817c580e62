import type { Socket } from "node:net";
import type { BridgeUrl } from "../config/bridge-url.ts";
import type { Consumer, Session, Timer } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import type { Arrival, Dialled, DialRequest } from "../transport/dialler.ts";
import { Crossing, type CrossingParts } from "./crossing.ts";
import { LocalTarget, readLocalSource } from "./local-end.ts";
import { MAX_BODY_BYTES } from "./plan.ts";
import { Wire } from "./wire.ts";

const HANDSHAKE_MS = 15_000;
/** How long a bridge that is stopping waits for confirms, without which messages would cross twice. */
const FINISH_MS = 2000;

export interface ConnectionParts extends Omit<CrossingParts, "target" | "deadLetters" | "pauseSource"> {
  readonly session: Session;
  readonly brokerId: string;
  onReady(): void;
}

export interface Ending {
  /** Absent if the bridge itself ended it. */
  readonly cause: BrokerError | undefined;
  /** It carried messages, or had none to carry: so the next attempt need not wait longer. */
  readonly hasWorked: boolean;
}

/** One connection to the other broker, joined to this one. When either end fails, both let go. */
export class Connection {
  readonly ended: Promise<Ending>;
  readonly #parts: ConnectionParts;
  readonly #wire: Wire;
  readonly #remote: Dialled;
  readonly #local: LocalTarget;
  readonly #crossing: Crossing;
  #deadline: Timer;
  #consumer: Consumer | undefined;
  #state: "opening" | "ready" | "ended" = "opening";
  #resolve: (ending: Ending) => void = () => {};

  constructor(socket: Socket, url: BridgeUrl, parts: ConnectionParts) {
    const { plan, scheduler, session } = parts;
    const isIn = plan.settings.direction === "in";
    this.#parts = parts;
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    this.#wire = new Wire(socket, scheduler, {
      data: (chunk) => this.#remote.data(chunk),
      lost: (error) => this.end(this.#explain(error)),
    });
    this.#local = new LocalTarget(session);
    const listener = { ready: () => this.#ready(), arrived: (arrival: Arrival) => this.#crossing.take(arrival) };
    this.#remote = plan.dial(this.#wire, requestFor(url, parts), listener);
    this.#crossing = new Crossing({
      ...parts,
      target: isIn ? this.#local : this.#remote,
      deadLetters: this.#local,
      pauseSource: (paused) => (isIn ? this.#wire : this.#consumer)?.setPaused(paused),
    });
    const tooSlow = `The other broker did not let the bridge in within ${HANDSHAKE_MS / 1000} s.`;
    this.#deadline = scheduler.after(HANDSHAKE_MS, () => this.end(new BrokerError("TIMEOUT", tooSlow)));
  }

  get inFlight(): number {
    return this.#state === "ended" ? 0 : this.#crossing.inFlight;
  }

  finish(): void {
    if (this.#state === "ended") return;
    const { scheduler } = this.#parts;
    this.#deadline.cancel();
    this.#deadline = scheduler.after(FINISH_MS, () => this.end());
    this.#crossing.finish(() => scheduler.defer(() => this.end()));
  }

  end(cause?: BrokerError): void {
    if (this.#state === "ended") return;
    const { plan, suspicion, counts } = this.#parts;
    const { unansweredIds, hasConfirmed } = this.#crossing;
    const wasReady = this.#state === "ready";
    this.#state = "ended";
    const mayBeRefusal = cause !== undefined && plan.settings.direction === "out";
    if (mayBeRefusal && suspicion.noteEnd(unansweredIds, cause, hasConfirmed)) counts.refused++;
    this.#deadline.cancel();
    this.#crossing.end();
    this.#consumer?.close("unseen");
    this.#local.close();
    if (wasReady) this.#remote.sayGoodbye();
    const hasWorked = wasReady && (hasConfirmed || unansweredIds.length === 0);
    void this.#wire.close().then(() => this.#resolve({ cause, hasWorked }));
  }

  #ready(): void {
    if (this.#state !== "opening") return;
    const { plan, session, brokerId, onReady } = this.#parts;
    if (plan.settings.direction === "out") {
      this.#consumer = readLocalSource(session, plan, brokerId, {
        arrived: (arrival) => this.#crossing.take(arrival),
        closed: (cause) => this.end(cause),
      });
    }
    this.#state = "ready";
    this.#deadline.cancel();
    onReady();
  }

  #explain(error: unknown): BrokerError {
    if (error instanceof BrokerError) return error;
    const hint = this.#state === "opening" ? " Check the URL's scheme and port." : "";
    return new BrokerError(
      "PROTOCOL_ERROR",
      `The other broker's answer makes no sense. ${(error as Error).message}${hint}`,
    );
  }
}

function requestFor(url: BridgeUrl, { plan, brokerId, now }: ConnectionParts): DialRequest {
  const { name, remote, settings } = plan;
  const { direction, address, maxInFlight, mqttVersion = "5", user = url.user, password = url.password } = settings;
  return {
    host: url.host,
    vhost: url.vhost,
    login: user === undefined ? undefined : { user, password: password ?? "" },
    clientId: settings.clientId ?? `posthorn-${brokerId.slice(0, 8)}-${name}`,
    direction,
    destination: remote,
    address,
    selector: direction === "in" && remote.kind === "queue" ? plan.selector?.text : undefined,
    maxInFlight,
    maxBodyBytes: MAX_BODY_BYTES,
    heartbeatMs: settings.heartbeat,
    mqttVersion,
    now,
  };
}
