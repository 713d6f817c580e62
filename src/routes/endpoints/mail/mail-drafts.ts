// The messages that a mail becomes. The server takes the mail apart, so no large one is parsed here.
import { buffer } from "node:stream/consumers";
import type { FetchMessageObject, ImapFlow, MessageAddressObject, MessageStructureObject } from "imapflow";
import type { ImapSettings } from "../../../config/routes/mail-schema.ts";
import { fromPlainBody } from "../../../message/plain-body.ts";
import { contentFrom, MAX_BODY_BYTES } from "../../content.ts";
import type { Draft } from "../endpoint.ts";
import { contentTypeFor, endingFor, matcherFor } from "../folders/file-names.ts";

const MAX_PARTS = 1000;
const MAX_PROPERTY_LENGTH = 1000;
const PIECE_BYTES = 2 ** 20;

type Part = MessageStructureObject;
type Download = (part: Part | undefined) => AsyncGenerator<Uint8Array>;

interface Attachment {
  readonly part: Part;
  readonly name: string;
  readonly contentType: string;
}

export async function draftsOf(client: ImapFlow, mail: FetchMessageObject, settings: ImapSettings): Promise<Draft[]> {
  const { envelope = {}, bodyStructure, size = 0 } = mail;
  const download: Download = (part) => piecesOfPart(client, mail.uid, part);
  const properties = {
    "x-mail-from": envelope.from?.[0]?.address?.slice(0, MAX_PROPERTY_LENGTH),
    "x-mail-subject": envelope.subject?.slice(0, MAX_PROPERTY_LENGTH),
    "x-mail-id": envelope.messageId?.slice(0, MAX_PROPERTY_LENGTH),
  };
  if (settings.as === "raw") return [{ body: download(undefined), contentType: "message/rfc822", properties }];

  if (bodyStructure === undefined) throw new Error("The server does not say what parts it has");
  const parts = leavesOf(bodyStructure);
  if (parts.length > MAX_PARTS) throw new Error(`It has ${parts.length} parts, and may have ${MAX_PARTS}`);
  const matches = matcherFor(settings.match);
  const attachments = parts
    .filter((part) => !isProse(part))
    .map(attachmentIn)
    .filter(({ name }) => matches(name));
  if (settings.as === "attachments") {
    return attachments.map(({ part, name, contentType }) => {
      return { body: download(part), contentType, properties: { ...properties, "x-file-name": name } };
    });
  }

  if (size > MAX_BODY_BYTES) throw new Error(`It has ${size} bytes, and at most ${MAX_BODY_BYTES} can become JSON`);
  const body = {
    from: peopleIn(envelope.from)[0],
    to: peopleIn(envelope.to),
    cc: peopleIn(envelope.cc),
    replyTo: peopleIn(envelope.replyTo),
    subject: envelope.subject ?? "",
    date: envelope.date,
    messageId: envelope.messageId,
    inReplyTo: envelope.inReplyTo,
    text: await proseIn(parts, "text/plain", download),
    html: await proseIn(parts, "text/html", download),
    attachments: await contentsOf(attachments, download),
  };
  return [{ ...contentFrom(body), properties }];
}

/** A mail that is attached to this one stays whole. The pictures inside an HTML text are left out. */
function leavesOf(part: Part): Part[] {
  if (!part.type.startsWith("multipart/")) return [part];
  const isDecoration = ({ type, disposition }: Part) =>
    part.type === "multipart/related" && type.startsWith("image/") && disposition !== "attachment";
  return (part.childNodes ?? []).filter((child) => !isDecoration(child)).flatMap(leavesOf);
}

function nameOf({ dispositionParameters, parameters }: Part): string | undefined {
  return dispositionParameters?.filename ?? parameters?.name;
}

function isProse(part: Part): boolean {
  return /^text\/(?:plain|html)$/.test(part.type) && part.disposition !== "attachment" && !nameOf(part);
}

function attachmentIn(part: Part, index: number): Attachment {
  // Some programs send the whole path.
  const given = nameOf(part)?.split(/[/\\]/).at(-1)?.slice(-MAX_PROPERTY_LENGTH);
  const name = given || `attachment-${index + 1}.${endingFor(part.type)}`;
  // The name is the better guide: on Windows a CSV file is sent as a spreadsheet's type.
  const type = contentTypeFor(name) ?? part.type;
  const charset = part.parameters?.charset ?? "";
  const isTelling = /^[\w-]{1,40}$/.test(charset) && !/^(?:us-ascii|utf-?8)$/i.test(charset);
  return { part, name, contentType: isTelling ? `${type}; charset=${charset.toLowerCase()}` : type };
}

function peopleIn(addresses: readonly MessageAddressObject[] = []) {
  return addresses.filter(({ address }) => address).map(({ name = "", address }) => ({ name, address }));
}

async function proseIn(parts: readonly Part[], type: string, download: Download): Promise<string | undefined> {
  const texts: string[] = [];
  for (const part of parts) {
    if (part.type === type && isProse(part)) texts.push(String(await buffer(download(part))));
  }
  return texts.length > 0 ? texts.join("\n").replaceAll("\r\n", "\n") : undefined;
}

async function contentsOf(attachments: readonly Attachment[], download: Download) {
  const contents = [];
  for (const { part, name, contentType } of attachments) {
    const bytes = await buffer(download(part));
    const body = fromPlainBody(bytes, contentType);
    const content = body.kind === "text" ? { text: body.text } : { base64: bytes.toString("base64") };
    contents.push({ name, contentType, size: bytes.length, ...content });
  }
  return contents;
}

/** Prose comes in UTF-8, and all else as it was saved. With no part, it is the whole mail. */
async function* piecesOfPart(client: ImapFlow, uid: number, part: Part | undefined): AsyncGenerator<Uint8Array> {
  if (part?.size === 0) return;
  const options = { uid: true, chunkSize: PIECE_BYTES, decodeText: part !== undefined && isProse(part) };
  const { content } = await client.download(String(uid), part && (part.part ?? "1"), options);
  if (content === undefined) throw new Error("The server no longer has it");
  yield* content;
}
