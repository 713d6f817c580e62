import { BrokerError, quote } from "./errors.ts";
import { parseIsoTime } from "./iso-time.ts";
import { parseDuration } from "./units.ts";

/** The property that gives a message's position in its topic's history. Positions rise, with gaps. */
export const POSITION_PROPERTY = "x-position";

/** Where in a topic's history a new subscription starts: at the first message with this position or time, or after. */
export type ReplayStart = { readonly position: number } | { readonly time: number };

const DURATION = /^\d+(?:\.\d+)? ?(?:ms|s|m|h|d)$/;

/** Reads `beginning`, a position, an ISO 8601 time with a zone, or how long ago (`10m`). */
export function parseReplayStart(written: string, now: number): ReplayStart {
  const text = written.trim();
  if (text === "beginning") return { position: 0 };
  if (/^\d{1,15}$/.test(text)) return { position: Number(text) };
  if (DURATION.test(text)) return { time: now - parseDuration(text) };
  const time = parseIsoTime(text);
  if (time !== undefined) return { time };
  throw new BrokerError(
    "INVALID_ARGUMENT",
    `A replay cannot start from ${quote(written)}. ` +
      'Give "beginning", a position, a time such as 2030-01-31T09:00:00Z, or how long ago, such as 10m.',
  );
}
