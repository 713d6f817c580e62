import { FORMAT_CODES, type MessageFormat, splitUser } from "../../../message/content.ts";
import { fromPlainBody, isPlainText, toPlainBody } from "../../../message/plain-body.ts";
import { asShortBytes } from "../codec/fields.ts";
import type { Properties } from "../codec/properties.ts";
import { addressOf } from "./addresses.ts";
import { fromHeaders, optionalText, toHeaders } from "./headers.ts";
import { changeHeaders, store, storedBody, storedProperties } from "./stored.ts";

// Clients put either a compression or a character set in content-encoding.
const LEAVES_UTF8 = /^(?:|identity|utf-?8|(?:us-)?ascii)$/i;
const SOUND_TEXT = { isUtf8: () => true, hasNul: () => false };

export const amqp091Format: MessageFormat = {
  code: FORMAT_CODES.amqp091,

  readHeaders: (bytes) => toHeaders(storedProperties(bytes)),

  readBody(bytes) {
    const properties = storedProperties(bytes);
    const declared = claimsText(properties) ? "text" : "bytes";
    return fromPlainBody(storedBody(bytes), optionalText(properties.contentType), declared);
  },

  write(envelope, headers, body) {
    const { bytes, contentType } = toPlainBody(body, headers.contentType);
    return store(addressOf(envelope.destination), fromHeaders(envelope, { ...headers, contentType }), bytes);
  },

  // An expiration is relative, so one that still applies stays as it was written.
  amend(bytes, envelope, changes) {
    const properties = storedProperties(bytes);
    const { user, others } = splitUser(changes);
    if (user !== undefined) properties.userId = asShortBytes(user.name);
    properties.headers = changeHeaders(properties.headers, others);
    if (envelope.expiresAt === 0) properties.expiration = undefined;
    return store(addressOf(envelope.destination), properties, storedBody(bytes));
  },
};

/** Whether the body is text, should it prove to be UTF-8. */
export function claimsText(properties: Properties): boolean {
  const contentType = optionalText(properties.contentType);
  if (!contentType || !LEAVES_UTF8.test(optionalText(properties.contentEncoding) ?? "")) return false;
  return isPlainText(SOUND_TEXT, contentType);
}
