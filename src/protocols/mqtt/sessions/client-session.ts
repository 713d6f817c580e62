import type { Principal, Session, Timer } from "../../../core/api/index.ts";
import type { BrokerError } from "../../../message/errors.ts";
import type { SessionState } from "./session-state.ts";
import type { Will } from "./will.ts";

/** A session expiry interval that means for ever. */
export const NEVER = 0xffff_ffff;

const LIFE_NOTE = "life";
const WILL_NOTE = "will";

type Life = {
  readonly user: string | null;
  /** If the login was checked. */
  readonly principal?: Principal;
  readonly expirySeconds: number;
  /** Null while it has a connection. */
  readonly closedAt: number | null;
};

type Client = Pick<ClientSession, "user" | "principal">;

/** The connection that has a session. */
export interface Holder {
  /** Must call `ClientSession.detach` before it returns. */
  fail(cause: BrokerError): void;
}

export interface SessionHome {
  now(): number;
  at(time: number, task: () => void): Timer;
  /** Through `open` if there is one. `onSent` may come within the call. */
  publishWill(session: ClientSession, will: Will, open: Session | undefined, onSent: () => void): void;
  forget(session: ClientSession): void;
}

/** A session's life: who has it, when it expires, and when its will is due. */
export class ClientSession {
  readonly state: SessionState;
  holder: Holder | undefined = undefined;
  readonly #home: SessionHome;
  #life: Life = { user: null, expirySeconds: 0, closedAt: null };
  #will: Will | undefined = undefined;
  #timer: Timer | undefined = undefined;

  constructor(home: SessionHome, state: SessionState) {
    this.#home = home;
    this.state = state;
  }

  /** Who connected to it last. */
  get user(): string | undefined {
    return this.#life.user ?? undefined;
  }

  get principal(): Principal | undefined {
    return this.#life.principal;
  }

  /** As the client asked, or less if the configuration says so. */
  get expirySeconds(): number {
    return Math.min(this.#life.expirySeconds, Math.ceil(this.#lifetimeMs / 1000));
  }

  /** After a restart. A crash counts as the connection closing, at the time of the restart. */
  restore(): void {
    const { inbox } = this.state;
    this.#life = (inbox.note(LIFE_NOTE) as Life | undefined) ?? { user: null, expirySeconds: NEVER, closedAt: null };
    this.#will = inbox.note(WILL_NOTE) as Will | undefined;
    this.state.rejoinGroups();
    if (this.#life.closedAt === null) this.#setLife({ ...this.#life, closedAt: this.#home.now() });
  }

  /** A will that was waiting for its delay is dropped [MQTT-3.1.3-9]. */
  attach(holder: Holder, { user, principal }: Client, expirySeconds: number, will: Will | undefined): void {
    this.stopTimer();
    this.holder = holder;
    this.#setLife({ user: user ?? null, principal, expirySeconds, closedAt: null });
    this.#will = will; // [MQTT-3.1.2-7]
    this.#storeWill();
  }

  setExpiry(expirySeconds: number): void {
    this.#setLife({ ...this.#life, expirySeconds });
  }

  /** [MQTT-3.1.2-10] [MQTT-3.14.4-3] */
  dropWill(): void {
    this.#will = undefined;
    this.#storeWill();
  }

  /** `open` is the connection's session of the core, unless the core has closed it. */
  detach(open: Session | undefined): void {
    this.holder = undefined;
    this.#setLife({ ...this.#life, closedAt: this.#home.now() });
    this.catchUp(open);
  }

  /** For a session with no connection: does what is due, and sets the timer for what is not. */
  catchUp(open?: Session): void {
    this.stopTimer();
    const now = this.#home.now();
    const closedAt = this.#life.closedAt ?? now;
    const endsAt = closedAt + this.#lifetimeMs; // [MQTT-3.1.2-23]
    if (endsAt <= now || this.state.isDeleted) {
      this.end(open);
      return;
    }
    const willAt = closedAt + (this.#will?.delaySeconds ?? Number.POSITIVE_INFINITY) * 1000;
    if (willAt <= now) this.#publishWill(open);
    const next = willAt <= now ? endsAt : Math.min(willAt, endsAt);
    if (Number.isFinite(next)) this.#timer = this.#home.at(next, () => this.catchUp());
  }

  /** The will does not wait any longer [MQTT-3.1.2-8]. */
  end(open?: Session): void {
    this.stopTimer();
    this.#publishWill(open);
    this.state.discard();
    this.#home.forget(this);
  }

  stopTimer(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  get #lifetimeMs(): number {
    const { expirySeconds } = this.#life;
    if (!this.state.isStored) return 0;
    return Math.min(
      expirySeconds === NEVER ? Number.POSITIVE_INFINITY : expirySeconds * 1000,
      this.state.inbox.maxAbsenceMs,
    );
  }

  #publishWill(open: Session | undefined): void {
    const will = this.#will;
    this.#will = undefined;
    if (will !== undefined) this.#home.publishWill(this, will, open, () => this.#storeWill());
  }

  #setLife(life: Life): void {
    this.#life = life;
    if (this.state.isStored) this.state.inbox.setNote(LIFE_NOTE, life);
  }

  #storeWill(): void {
    if (!this.state.isStored) return;
    const { inbox } = this.state;
    if (this.#will !== inbox.note(WILL_NOTE)) inbox.setNote(WILL_NOTE, this.#will);
  }
}
