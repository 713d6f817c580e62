import { FORMAT_CODES, type MessageFormat } from "../../../message/content.ts";
import type { Destination } from "../../../message/destination.ts";
import { Message } from "../../../message/message.ts";
import { badField, fromBase64, toBase64 } from "./values.ts";

/** These say more than the common form can, and their clients depend on it: a quality of service, a routing key. */
export const ORIGINAL_FORMATS = ["mqtt", "amqp091", "openwire"] as const;

export interface Original {
  readonly format: (typeof ORIGINAL_FORMATS)[number];
  readonly base64: string;
}

export function originalOf(message: Message): Original | undefined {
  const format = ORIGINAL_FORMATS.find((name) => FORMAT_CODES[name] === message.format.code);
  return format && { format, base64: toBase64(message.bytes) };
}

/** The message has nothing in its envelope yet. */
export function readOriginal(original: Original, destination: Destination, formats: readonly MessageFormat[]): Message {
  const format = formats.find(({ code }) => code === FORMAT_CODES[original.format]) as MessageFormat;
  const bytes = fromBase64(original.base64, "original.base64");
  try {
    format.readHeaders(bytes);
    format.readBody(bytes);
  } catch {
    throw badField("original.base64", `is not a message in the format ${original.format}. Leave "original" out`);
  }
  return new Message(format, bytes, destination);
}
