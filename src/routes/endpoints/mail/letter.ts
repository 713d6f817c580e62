// What a mail says, and to whom, as the settings make it of a message.
import { Readable } from "node:stream";
import type { MailComposerOptions } from "nodemailer/lib/mail-composer";
import { isMailAddress, type Recipients, type SmtpSettings } from "../../../config/routes/mail-schema.ts";
import { quote } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { decodeIfUtf8 } from "../../../message/text.ts";
import { contentOf, piecesOf } from "../../content.ts";
import { unfit } from "../../failure.ts";
import { contentTypeOf } from "../content-type.ts";
import type { TargetContext } from "../endpoint.ts";
import { checkedName, contentTypeFor } from "../folders/file-names.ts";

const MAX_RECIPIENTS = 100;
const MAX_SUBJECT_LENGTH = 900;
const CONTENT_TYPE = /^([\w.+-]{1,127}\/[\w.+-]{1,127})(; ?charset=[\w-]{1,40})?/i;

export interface Letter {
  readonly recipients: readonly string[];
  readonly mail: MailComposerOptions;
  /** Whoever has the letter destroys it. */
  readonly attached: Readable | undefined;
}

export function compileLetter(settings: SmtpSettings, context: TargetContext) {
  const { from, fromName = "", replyTo, allow = [] } = settings;
  const choosers = [settings.to, settings.cc, settings.bcc].map((one = []) => compileRecipients(one, allow, context));
  const subjectOf = context.compileValue(settings.subject);
  const textOf = settings.text === undefined ? undefined : context.compileValue(settings.text);
  const nameOf = settings.attachAs === undefined ? undefined : context.compileValue(settings.attachAs);
  const bodyOf = nameOf === undefined ? bodyAsText : async () => "";

  return async (message: Message, id: string): Promise<Letter> => {
    const [to = [], cc = [], bcc = []] = await Promise.all(choosers.map((choose) => choose(message)));
    const recipients = [...new Set([...to, ...cc, ...bcc])];
    if (recipients.length === 0) throw unfit("It names no recipient.");
    const subject = asText(await subjectOf(message)).slice(0, MAX_SUBJECT_LENGTH);
    const text = asText(await (textOf ?? bodyOf)(message));
    const attachment = nameOf && attachmentOf(message, checkedName(await nameOf(message)));
    const mail = {
      messageId: `<${id}@${domainOf(from)}>`,
      from: { name: fromName, address: from },
      replyTo,
      to,
      cc,
      subject: subject.replace(/[\p{Cc}\u2028\u2029]+/gu, " "),
      text,
      attachments: attachment && [attachment],
      disableFileAccess: true,
      disableUrlAccess: true,
    };
    return { recipients, mail, attached: attachment?.content };
  };
}

function compileRecipients(setting: Recipients, allow: readonly string[], context: TargetContext) {
  if (isList(setting)) return async () => [...setting];
  const compute = context.compileValue(setting);
  const allowed = new Set(allow.map((entry) => entry.toLowerCase()));
  return async (message: Message): Promise<string[]> => {
    const computed = (await compute(message)) ?? [];
    const named = Array.isArray(computed) ? computed : asText(computed).split(/[,;]/, MAX_RECIPIENTS + 1);
    if (named.length > MAX_RECIPIENTS) throw unfit(`It names more than ${MAX_RECIPIENTS} recipients.`);
    const addresses = named.map((one) => asText(one).trim()).filter((address) => address !== "");
    for (const address of addresses) {
      if (!isMailAddress(address)) throw unfit(`Its recipient ${quote(address)} is not one bare mail address.`);
      const isAllowed = allowed.has(address.toLowerCase()) || allowed.has(`*@${domainOf(address)}`);
      if (!isAllowed) throw unfit(`Its recipient ${quote(address)} is not among those that allow lists.`);
    }
    return addresses;
  };
}

function attachmentOf(message: Message, filename: string) {
  const [, declared = "application/octet-stream", charset = ""] = CONTENT_TYPE.exec(contentTypeOf(message) ?? "") ?? [];
  return {
    filename,
    contentType: (contentTypeFor(filename) ?? declared) + charset,
    contentDisposition: "attachment",
    // In any other, line ends are changed.
    contentTransferEncoding: "base64",
    content: Readable.from(piecesOf(message), { objectMode: false }),
  };
}

async function bodyAsText(message: Message): Promise<string> {
  const { body } = await contentOf(message);
  const text = typeof body === "string" ? body : decodeIfUtf8(body);
  if (text === undefined) throw unfit("Its body is not text in UTF-8. Set attachAs to send it as a file.");
  return text;
}

function isList(setting: Recipients): setting is readonly string[] {
  return Array.isArray(setting);
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
}

function domainOf(address: string): string {
  return address.slice(address.indexOf("@") + 1).toLowerCase();
}
