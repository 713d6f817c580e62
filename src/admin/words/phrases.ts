import { LINK_PROTOCOL } from "../../core/trace/labels.ts";
import { quote } from "../../message/errors.ts";
import type { Client } from "../operations/observing.ts";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** In the largest unit of which it has two. */
export function roughDuration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, length]) => ms >= 2 * length) ?? UNITS[3];
  return `${Math.max(0, Math.floor(ms / unitMs))} ${unit}`;
}

export function nameClient({ protocol, user, clientId, address }: Client): string {
  if (protocol === LINK_PROTOCOL) return `broker ${quote(clientId ?? "")}`;
  const parts = [user && `user ${quote(user)}`, clientId && `client id ${quote(clientId)}`].filter(Boolean);
  const connection = address === undefined ? protocol : `${protocol} ${address}`;
  return parts.length === 0 ? connection : `${connection} (${parts.join(", ")})`;
}

/** A name with a line break in it would pass for two lines of an answer. */
export function oneLine(text: string): string {
  return text.replaceAll("\n", "\\u000a");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
