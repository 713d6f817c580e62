import * as z from "zod";
import type { Action, Session } from "../core/api/index.ts";
import { type Fate, TRANSFERABLE, Transfer } from "../core/inspect/transfer.ts";
import type { Queue } from "../core/queue/queue.ts";
import { virtualTopicOf } from "../core/routing/virtual-topics.ts";
import { demand } from "../core/session/guard.ts";
import type { OperatorEvent } from "../core/trace/events.ts";
import { BrokerError } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import { count } from "./fields.ts";
import { type Choice, selectionOf } from "./message-fields.ts";
import type { Call } from "./operation.ts";
import { counted } from "./words/phrases.ts";

const MAX_CAUSES = 100;
const OTHER_CAUSES = "Other causes.";

export const transferred = z.object({
  count: count.describe("how many messages it dealt with, or in a dry run would"),
  dryRun: z.boolean(),
  missing: z.array(z.string()).describe("the ids that no ready or scheduled message had"),
  skipped: z.array(z.object({ cause: z.string(), count })).describe("the chosen messages that stay where they are"),
});
export type Transferred = z.output<typeof transferred>;

export interface TransferWork {
  readonly sources: readonly Queue[];
  readonly event: OperatorEvent;
  /** `skip` notes why the message stays. */
  fateOf(message: Message, session: Session, skip: (cause: string) => "skip"): Fate;
}

/** What the caller must be allowed to do with the queue that they are in. */
export function actionFor(event: OperatorEvent): Action {
  return event === "copied" ? "browse" : "manage";
}

/** It may take hours, so it runs in a session of the caller's, and ends when the caller's login or permission does. */
export async function transfer(chosen: Choice, call: Call, work: TransferWork): Promise<Transferred> {
  const { event } = work;
  const { dryRun = false, rate, ids = [] } = chosen;
  const selection = selectionOf(chosen, TRANSFERABLE, call.host);
  const missing = new Set(ids.map(Number));
  const skipped = new Map<string, number>();
  const skip = (cause: string): "skip" => {
    const key = skipped.has(cause) || skipped.size < MAX_CAUSES ? cause : OTHER_CAUSES;
    skipped.set(key, (skipped.get(key) ?? 0) + 1);
    return "skip";
  };

  const login = new AbortController();
  const session = await call.openSession({ closed: (cause) => login.abort(cause) });
  const fateOf = (message: Message, source: Queue): Fate => {
    login.signal.throwIfAborted();
    demand(session.access, actionFor(event), source.destination);
    const feeding = event === "deleted" ? undefined : virtualTopicOf(source.destination);
    if (feeding !== undefined) demand(session.access, "browse", feeding);
    missing.delete(message.id);
    return work.fateOf(message, session, skip);
  };
  const run = new Transfer(call.host, call.slices, {
    event,
    user: call.access.principal?.name,
    dryRun,
    rate,
    fateOf,
    skipped: skip,
  });
  await run.run(work.sources, selection).finally(() => session.close("unseen"));

  if (ids.length > 0 && ids.every((id) => missing.has(Number(id)))) {
    const cause = `No ready or scheduled message that was chosen has ${ids.length === 1 ? `the id ${ids}` : "one of these ids"}.`;
    throw new BrokerError("NOT_FOUND", `${cause} One that a consumer holds cannot be touched.`);
  }
  return {
    count: run.count,
    dryRun,
    missing: Array.from(missing, String),
    skipped: Array.from(skipped, ([cause, count]) => ({ cause, count })),
  };
}

/** Plug-ins have their say on it, as on any send. */
export function intercepted(message: Message, { access }: Session): Message {
  return access.interceptor?.sending(message) ?? message;
}

export function reportOf(did: string, would: string) {
  return ({ count, dryRun, missing, skipped }: Transferred): string =>
    [
      `${dryRun ? `Would ${would}` : did} ${counted(count, "message")}.`,
      ...skipped.map(({ cause, count }) => `Left ${count}: ${cause}`),
      ...(missing.length > 0 ? [`Not found: ${missing.join(", ")}.`] : []),
    ].join(" ");
}
