// MQTT's spelling of destinations.
import { ANY_LEVELS, Destination, type Level, ONE_LEVEL } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { MAX_LEVELS, MAX_NAME_LENGTH } from "../../message/parse-destination.ts";
import { MqttError, REASON } from "./codec/reasons.ts";

const QUEUE_LEVEL = "$queue";
const SHARE = /^\$share\/([^/+#]+)\/(.+)$/s;

// Another protocol's level may hold `/`, `+`, `#` or NUL, which are spelt as in a URL. A `%` is escaped only where it
// would be taken for one of those, so each name has one spelling and each spelling one name.
const TO_ESCAPE = /[/+#\0]|%(?=(?:25)*(?:2F|2B|23|00))/g;
const ESCAPED = /%(?:2F|2B|23|00|25(?=(?:25)*(?:2F|2B|23|00)))/g;

export interface Filter {
  readonly topic: Destination;
  /** For a shared subscription: its share name and filter, as in `workers/jobs/#`. */
  readonly group: string | undefined;
}

export function isTopicName(text: string): boolean {
  return text !== "" && !/[+#]/.test(text);
}

/** [MQTT-3.3.2-2] [MQTT-3.3.2-14] [MQTT-4.7.3-1] */
export function checkTopicName(text: string): void {
  if (isTopicName(text)) return;
  throw new MqttError(REASON.topicNameInvalid, `The topic name ${quote(text)} is empty or has a wildcard in it.`);
}

/** Throws an `MqttError` if MQTT forbids the name, and `INVALID_DESTINATION` if only the broker does. */
export function parseTopic(text: string): Destination {
  checkTopicName(text);
  const levels = split(text).map(unescapeLevel);
  if (levels[0] !== QUEUE_LEVEL) return new Destination("topic", levels);
  if (text.length <= QUEUE_LEVEL.length + 1) throw invalid(text, "it names no queue");
  return new Destination("queue", levels.slice(1));
}

export function printTopic({ kind, levels }: Destination): string {
  const path = levels.map((level) => escapeLevel(typeof level === "string" ? level : (level.description as string)));
  return (kind === "queue" ? [QUEUE_LEVEL, ...path] : path).join("/");
}

/** Throws `INVALID_DESTINATION`. */
export function parseFilter(text: string): Filter {
  if (!text.startsWith("$share/")) return { topic: parsePattern(text), group: undefined };
  const [, shareName, pattern] = SHARE.exec(text) ?? [];
  // [MQTT-4.8.2-1] [MQTT-4.8.2-2]
  if (pattern === undefined) throw invalid(text, "a shared subscription is $share/NAME/FILTER, with no + or # in NAME");
  checkLength(text);
  return { topic: parsePattern(pattern), group: `${shareName}/${pattern}` };
}

/** `#` also matches its parent, and neither wildcard matches a first level that starts with `$` [MQTT-4.7.2-1]. */
export function matches(pattern: readonly Level[], name: readonly Level[]): boolean {
  // Another protocol may have published to a pattern, whose wildcards are then just levels that no filter names.
  if (typeof pattern[0] !== "string" && typeof name[0] === "string" && name[0].startsWith("$")) return false;
  for (let index = 0; index < pattern.length; index++) {
    const level = pattern[index];
    if (level === ANY_LEVELS) return true;
    if (index === name.length || (level !== ONE_LEVEL && level !== name[index])) return false;
  }
  return pattern.length === name.length;
}

function parsePattern(text: string): Destination {
  if (text === "") throw invalid(text, "it is empty"); // [MQTT-4.7.3-1]
  const levels = split(text).map((part, index, parts): Level => {
    if (part === "+") return ONE_LEVEL;
    if (part === "#" && index === parts.length - 1) return ANY_LEVELS;
    // [MQTT-4.7.1-1] [MQTT-4.7.1-2]
    if (/[+#]/.test(part)) throw invalid(text, "a wildcard must be a whole level, and # the last");
    return unescapeLevel(part);
  });
  if (levels[0] === QUEUE_LEVEL) throw invalid(text, "MQTT can only publish to a queue; use $share/NAME/FILTER");
  const topic = new Destination("topic", levels);
  if (topic.isTemporary) throw invalid(text, "only the connection that made a temporary topic may subscribe to it");
  return topic;
}

function split(text: string): string[] {
  checkLength(text);
  const parts = text.split("/");
  if (parts.length > MAX_LEVELS) throw invalid(text, `it has more than ${MAX_LEVELS} levels`);
  return parts;
}

function checkLength(text: string): void {
  if (text.length > MAX_NAME_LENGTH) throw invalid(text, `it is longer than ${MAX_NAME_LENGTH} characters`);
}

function escapeLevel(level: string): string {
  return /[/+#\0%]/.test(level) ? level.replace(TO_ESCAPE, encodeURIComponent) : level;
}

function unescapeLevel(part: string): string {
  return part.includes("%") ? part.replace(ESCAPED, decodeURIComponent) : part;
}

function invalid(text: string, cause: string): BrokerError {
  return new BrokerError("INVALID_DESTINATION", `${quote(text)} cannot be used, because ${cause}.`);
}
