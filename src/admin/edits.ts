// An operator's changes to a dead letter.
import * as z from "zod";
import type { Session } from "../core/api/index.ts";
import { type Body, USER_PROPERTY } from "../message/content.ts";
import { CONTROL_NAMES } from "../message/controls.ts";
import { toWireValue } from "../message/js-values.ts";
import { LARGE_BODY_BYTES } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { fromPlainBody } from "../message/plain-body.ts";
import type { Value } from "../message/value.ts";
import { FieldError, text } from "./fields.ts";
import { properties } from "./message-fields.ts";

export const editFields = {
  body: z.string("must be text").optional().describe("edit one letter: its new body"),
  encoding: z.enum(["utf8", "base64"], "must be utf8 or base64").optional().describe("of the new body (default: utf8)"),
  contentType: text.max(255, "must be at most 255 characters long").optional().describe("of the new body"),
  properties: properties.optional().describe("edit one letter: properties to set, as JSON; null removes one"),
};

export interface Edit {
  readonly bytes: Uint8Array | undefined;
  readonly contentType: string | undefined;
  readonly properties: ReadonlyMap<string, Value | undefined>;
}

export function editOf({ body, encoding, contentType, properties }: z.output<z.ZodObject<typeof editFields>>) {
  if (body === undefined && (encoding ?? contentType) !== undefined) {
    throw new FieldError(encoding === undefined ? "contentType" : "encoding", "goes with a new body");
  }
  if (body === undefined && properties === undefined) return undefined;
  if (encoding === "base64" && !z.base64().safeParse(body).success) throw new FieldError("body", "is not base64");
  const bytes = body === undefined ? undefined : Buffer.from(body, encoding);
  if (bytes && bytes.length > LARGE_BODY_BYTES) throw new FieldError("body", `may have ${LARGE_BODY_BYTES} bytes`);

  const changes = new Map<string, Value | undefined>();
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (CONTROL_NAMES.has(name)) throw new FieldError(`properties.${name}`, "is a control, and cannot be edited");
    changes.set(name, value === null ? undefined : toWireValue(name, value));
  }
  return { bytes, contentType, properties: changes } satisfies Edit;
}

/** It is no longer what its sender wrote, so it names the editor, who must be able to have sent it. */
export function edited(letter: Message, edit: Edit, editor: Session): Message {
  const { headers, format } = letter;
  if (headers.replyTo !== undefined) editor.check("send", headers.replyTo);
  let message = letter;
  if (edit.bytes !== undefined) {
    const contentType = edit.contentType ?? headers.contentType;
    const body = bodyLike(letter, edit.bytes, edit.contentType);
    message = letter.withBytes(format.write(letter, { ...headers, contentType }, body));
    message.large = undefined;
  }
  return message.amended(new Map([...edit.properties, [USER_PROPERTY, editor.access.principal?.name]]));
}

/** Its consumer expects the kind of body that it had, unless the editor names another type. */
function bodyLike(letter: Message, bytes: Uint8Array, contentType: string | undefined): Body {
  const kind = letter.large?.kind ?? letter.body.kind;
  if (contentType !== undefined) return fromPlainBody(bytes, contentType);
  if (kind === "bytes" || kind === "object") return { kind, bytes };
  if (kind === "text" || kind === "empty") return fromPlainBody(bytes, undefined, "text");
  throw new FieldError("contentType", `is needed to replace a ${kind} body, which would then be text or bytes`);
}
