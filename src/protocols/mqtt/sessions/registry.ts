import type { Inbox, Inboxes, Session, Timer } from "../../../core/api/index.ts";
import { BrokerError, quote, shuttingDown } from "../../../message/errors.ts";
import { describeError } from "../../../system/describe-error.ts";
import type { StartContext } from "../../../transport/protocol.ts";
import { parseTopic } from "../topics.ts";
import { ClientSession, type Holder, type SessionHome } from "./client-session.ts";
import { Groups } from "./groups.ts";
import { SessionState } from "./session-state.ts";
import { sendWill, type Will } from "./will.ts";

export interface SessionRequest {
  readonly clientId: string;
  readonly user: string | undefined;
  readonly cleanStart: boolean;
  readonly expirySeconds: number;
  readonly will: Will | undefined;
}

export interface Claim {
  readonly session: ClientSession;
  readonly isResumed: boolean;
  /** Whether the store was changed, so that CONNACK has to wait for the sync. */
  readonly needsSync: boolean;
}

/** One virtual host's sessions, by client id [MQTT-3.1.3-2]. */
export class SessionRegistry implements SessionHome {
  readonly #context: StartContext;
  readonly #vhost: string;
  readonly #inboxes: Inboxes;
  readonly #groups: Groups;
  readonly #sessions = new Map<string, ClientSession>();
  #isStopped = false;

  constructor(context: StartContext, vhost: string, inboxes: Inboxes) {
    this.#context = context;
    this.#vhost = vhost;
    this.#inboxes = inboxes;
    this.#groups = new Groups(inboxes);
    for (const inbox of [...inboxes.all()]) if (inbox.kind === "session") this.#add(inbox.name, inbox).restore();
    this.#groups.deleteUnused();
    for (const session of this.#sessions.values()) session.catchUp();
    inboxes.onDeleted(({ name }) => context.scheduler.defer(() => this.#endIfDeleted(name)));
  }

  claim(holder: Holder, core: Session, request: SessionRequest): Claim {
    if (this.#isStopped) throw shuttingDown();
    const { clientId, user, cleanStart, expirySeconds, will } = request;
    const previous = this.#sessions.get(clientId);
    if (will !== undefined) core.check("send", parseTopic(will.topic));
    core.checkOwner(previous?.principal?.name, `the session ${quote(clientId)}`);
    if (previous?.holder === undefined) previous?.catchUp();
    else previous.holder.fail(takenOver(clientId)); // [MQTT-3.1.4-3]
    if (cleanStart) this.#sessions.get(clientId)?.end(); // [MQTT-3.1.2-4]

    return this.#inboxes.atomically(() => {
      const resumed = this.#sessions.get(clientId); // [MQTT-3.1.2-5]
      const session = resumed ?? this.#create(clientId, expirySeconds > 0); // [MQTT-3.1.2-6]
      session.attach(holder, { user, principal: core.access.principal }, expirySeconds, will);
      const needsSync = session.state.isStored || previous?.state.isStored === true;
      return { session, isResumed: resumed !== undefined, needsSync };
    });
  }

  /** Closes the connections. Wills that have no delay go out now, and the others after the next start. */
  stop(): void {
    this.#isStopped = true;
    for (const session of this.#sessions.values()) {
      session.holder?.fail(shuttingDown());
      session.stopTimer();
    }
  }

  now(): number {
    return this.#context.scheduler.now();
  }

  at(time: number, task: () => void): Timer {
    return this.#context.scheduler.at(time, task);
  }

  forget(session: ClientSession): void {
    this.#sessions.delete(session.state.clientId);
  }

  publishWill(
    { state: { clientId }, user, principal }: ClientSession,
    will: Will,
    open: Session | undefined,
    onSent: () => void,
  ) {
    const { scheduler, logger } = this.#context;
    const onFailed = (error: unknown): void => {
      const reason = error instanceof BrokerError ? error.message : describeError(error);
      logger.warn("An MQTT client's will could not be published", { clientId, topic: will.topic, reason });
    };
    const send = (session: Session): void => {
      try {
        sendWill(will, session, scheduler, onFailed);
      } catch (error) {
        onFailed(error);
      }
      onSent();
    };
    if (open !== undefined) {
      send(open);
      return;
    }
    this.#context
      .openSessionFor({ protocol: "mqtt", vhost: this.#vhost, user, clientId }, principal, { closed() {} })
      .then((session) => {
        send(session);
        session.close("unseen");
      })
      .catch(onFailed);
  }

  /** An operator has deleted its inbox. Its connection, its will and its places in groups must not linger. */
  #endIfDeleted(clientId: string): void {
    const session = this.#sessions.get(clientId);
    if (this.#isStopped || !session?.state.isDeleted) return;
    if (session.holder === undefined) session.end();
    else session.holder.fail(new BrokerError("DESTINATION_DELETED", "The session was deleted."));
  }

  #create(clientId: string, isStored: boolean): ClientSession {
    return this.#add(clientId, isStored ? this.#inboxes.create("session", clientId, true) : undefined);
  }

  #add(clientId: string, stored: Inbox | undefined): ClientSession {
    const session = new ClientSession(this, new SessionState(clientId, this.#inboxes, this.#groups, stored));
    this.#sessions.set(clientId, session);
    return session;
  }
}

function takenOver(clientId: string): BrokerError {
  return new BrokerError("CLIENT_ID_IN_USE", `Another connection has taken over the client id ${quote(clientId)}.`);
}
