import * as z from "zod";
import { choice, duration, flag, oneOrMore, section, text } from "../fields.ts";
import { computed, routeFunction, value } from "./expression-schema.ts";
import { movedOrDeleted, namePatterns, remotePath, tlsServerSettings, wholeLogin } from "./server-schema.ts";

// With no quotes, and no % or !, by which some servers pass mail on to another domain.
const ADDRESS = /^[\p{L}\p{N}#$&'*+/=?^_`{|}~.-]{1,64}@[\p{L}\p{N}.-]{1,253}$/u;

export function isMailAddress(written: string): boolean {
  return ADDRESS.test(written);
}

const address = text.refine(isMailAddress, "must be one bare address, as in sales@example.com");
const addresses = oneOrMore(address, "an address, or a list of them");

const recipients = z
  .union(
    [addresses, computed, routeFunction],
    "must be an address or a list of them, or have jsonata, xpath or property under it",
  )
  .meta({ id: "RouteRecipients" });

export const smtpTarget = section({
  ...tlsServerSettings("smtp"),
  from: address.describe("The sender's address."),
  fromName: text.optional().describe("The name that is shown for it."),
  replyTo: address.optional(),
  to: recipients,
  cc: recipients.optional(),
  bcc: recipients.optional(),
  allow: oneOrMore(
    text.refine(isMailAddress, "must be an address, or a whole domain as in *@example.com"),
    "an address or *@DOMAIN, or a list of them",
  )
    .optional()
    .describe("All the recipients that a message may name."),
  subject: value,
  text: value.optional().describe("By default the body, unless that is attached."),
  attachAs: value.optional().describe("Attaches the body, as a file of this name."),
})
  .check(wholeLogin)
  .refine(
    ({ to, cc, bcc, allow }) => allow !== undefined || [to, cc, bcc].every((one) => !one || Array.isArray(one)),
    "needs allow, because a message chooses its recipients",
  );

export const imapSource = section({
  ...tlsServerSettings("imap"),
  user: remotePath.describe("The login there."),
  password: text.meta({ secret: true, description: "Its password." }),
  mailbox: remotePath.default("INBOX"),
  as: choice(["json", "attachments", "raw"])
    .default("json")
    .describe("A message of JSON for each mail, a message for each attachment, or the mail as it came."),
  match: namePatterns.optional().describe("Only attachments with names like this count. By default, all."),
  every: duration({ min: "10ms", max: "1d" })
    .prefault("1m")
    .describe("The time between two looks, if the server announces nothing."),
  moveTo: remotePath.optional().describe("The mailbox to which stored mail goes. By default it is marked as read."),
  delete: flag.default(false).describe("Deletes it instead."),
})
  .check(movedOrDeleted)
  .refine(
    ({ mailbox, moveTo }) => mailbox.toLowerCase() !== moveTo?.toLowerCase(),
    "must have another mailbox as moveTo than the one that it reads",
  );

export type Recipients = z.output<typeof recipients>;
export type SmtpSettings = z.output<typeof smtpTarget>;
export type ImapSettings = z.output<typeof imapSource>;
