import { PROTOCOL_HEADER } from "./codec/frames.ts";

type Version = "served" | "too-old" | "other" | "undecided";

const HEADERS: readonly (readonly [header: string, version: Version])[] = [
  ["AMQP\x00\x00\x09\x01", "served"],
  // 0-9, whose clients RabbitMQ serves as 0-9-1.
  ["AMQP\x01\x01\x00\x09", "served"],
  // 0-8, in both of the spellings that its clients use. They are told which version to speak.
  ["AMQP\x01\x01\x08\x00", "too-old"],
  ["AMQP\x01\x01\x09\x01", "too-old"],
];

export function versionOf(firstBytes: Uint8Array): Version {
  const text = String.fromCharCode(...firstBytes.subarray(0, PROTOCOL_HEADER.length));
  const match = HEADERS.find(([header]) => header.startsWith(text));
  if (match === undefined) return "other";
  return text.length < PROTOCOL_HEADER.length ? "undecided" : match[1];
}
