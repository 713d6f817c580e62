// How an endpoint names the FTP, SFTP or mail server that it calls.
import * as z from "zod";
import { checkedBy, duration, flag, oneOrMore, orEmpty, text } from "../fields.ts";
import { dialTlsSettings } from "../tls-schema.ts";

const oneLine = text.regex(/^\P{Cc}*$/u, "must be one line of text");

export const namePatterns = oneOrMore(
  text.regex(/^[^/]{1,255}$/, "must be a pattern for a name, as in *.csv, with no folder in it"),
  "a pattern such as *.csv, or a list of them",
);

export const remotePath = oneLine;

function serverUrl(schemes: readonly string[]) {
  const forms = schemes.map((scheme) => `${scheme}://HOST`).join(" or ");
  return checkedBy((written) => {
    const url = URL.canParse(written) ? new URL(written) : undefined;
    if (!url?.hostname || !schemes.includes(url.protocol.slice(0, -1))) return `must be ${forms}, with any port`;
    if (url.username || url.password) return "must have no login in it. That goes in user and password";
    const hasMore = url.pathname.length > 1 || url.search || url.hash;
    return hasMore ? "must end after the host and port. A folder or mailbox has a setting of its own" : undefined;
  }).describe(`The server: ${forms}, with any port.`);
}

export function serverSettings(...schemes: string[]) {
  return {
    url: serverUrl(schemes),
    user: oneLine.optional().describe("The login there."),
    password: oneLine.optional().meta({ secret: true, description: "Its password." }),
    timeout: duration({ min: "100ms", max: "1h" }).prefault("1m").describe("How long the server may stay silent."),
  };
}

/** For a protocol whose scheme, with an `s` after it, means TLS from the first byte. */
export function tlsServerSettings(scheme: string) {
  return {
    ...serverSettings(scheme, `${scheme}s`),
    startTls: flag
      .optional()
      .describe(
        `Whether \`${scheme}://\` must change to TLS. By default it must if there is a \`password\` or \`tls\`.`,
      ),
    tls: orEmpty(dialTlsSettings).optional(),
  };
}

export const wholeLogin = z.refine<{ readonly user?: string | undefined; readonly password?: string | undefined }>(
  ({ user, password }) => (user === undefined) === (password === undefined),
  "needs both user and password, or neither",
);

export const movedOrDeleted = z.refine<{ readonly moveTo?: string | undefined; readonly delete: boolean }>(
  (settings) => settings.moveTo === undefined || !settings.delete,
  "may have moveTo or delete, and not both",
);

export type TlsServerSettings = z.output<z.ZodObject<ReturnType<typeof tlsServerSettings>>>;
