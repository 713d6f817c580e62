import { Cron } from "croner";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Message, Recurrence } from "../../message/message.ts";

const ZONE_PREFIX = /^(?:CRON_)?TZ=(\S+)\s+/;

/** Checks a new message's recurrence, and works out its first time. One that comes only once is left with none. */
export function startRecurrence(message: Message, recurrence: Recurrence, now: number): void {
  const { cron, periodMs = 0, repeat = cron === undefined ? 0 : -1 } = recurrence;
  if (cron !== undefined && periodMs > 0) throw invalid("it has both a cron expression and a period; give one");
  if (cron === undefined && periodMs === 0 && repeat === -1) throw invalid("it repeats without end, but has no period");
  const start = Math.max(now, message.deliverAt);
  const first = cron === undefined ? start : nextCronTime(cron, start);
  if (first === undefined) throw invalid(`the cron expression ${quote(cron ?? "")} names no time in the future`);
  message.recurrence = repeat === 0 ? undefined : { ...recurrence, repeat };
  if (repeat !== 0 || cron !== undefined) message.deliverAt = first;
}

/** What follows the delivery that was due at `dueAt`. Times that were missed, while the broker was down, are skipped. */
export function continueRecurrence(
  recurrence: Recurrence,
  dueAt: number,
  now: number,
): { deliverAt: number; recurrence: Recurrence } | undefined {
  const { cron, periodMs = 0, repeat = 0 } = recurrence;
  if (repeat === 0) return undefined;
  const periodsPassed = periodMs === 0 ? 0 : Math.floor((now - dueAt) / periodMs);
  const deliverAt = cron === undefined ? dueAt + (periodsPassed + 1) * periodMs : nextCronTime(cron, now);
  if (deliverAt === undefined) return undefined;
  return { deliverAt, recurrence: { ...recurrence, repeat: repeat === -1 ? -1 : repeat - 1 } };
}

export function nextCronTime(expression: string, after: number): number | undefined {
  const [prefix = "", timezone] = ZONE_PREFIX.exec(expression) ?? [];
  const pattern = expression.slice(prefix.length).trim();
  try {
    // The library would take text with a colon for a date.
    if (pattern.includes(":")) throw new Error("it is not five or six fields");
    const cron = new Cron(pattern, timezone === undefined ? { utcOffset: 0 } : { timezone });
    return cron.nextRun(new Date(after))?.getTime();
  } catch (error) {
    const cause = error instanceof Error ? error.message.replace(/^Cron\w+: |\.$/g, "") : String(error);
    throw invalid(`the cron expression ${quote(expression)} is not valid: ${cause}`);
  }
}

function invalid(cause: string): BrokerError {
  return new BrokerError("INVALID_MESSAGE", `The message cannot be scheduled, because ${cause}.`);
}
