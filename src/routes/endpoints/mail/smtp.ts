import MailComposer from "nodemailer/lib/mail-composer";
import SmtpConnection from "nodemailer/lib/smtp-connection";
import type { SmtpSettings } from "../../../config/routes/mail-schema.ts";
import { RouteFailure } from "../../failure.ts";
import type { Target, TargetContext } from "../endpoint.ts";
import { causeOf, readTlsServer, type TlsServer } from "../server-address.ts";
import { compileLetter, type Letter } from "./letter.ts";

const REMEMBERED_MS = 7 * 86_400_000;
const LOGIN_REQUIRED = 530;

type Refusal = SmtpConnection.SMTPError;
/** Those who have a mail that others have still to get. */
type Served = { readonly at: number; readonly recipients: string[] };

export async function prepareSmtp(settings: SmtpSettings, setting: string): Promise<Target> {
  const server = await readTlsServer(settings, setting);
  return {
    open(context) {
      const write = compileLetter(settings, context);
      return {
        async deliver(message, { id, signal }) {
          const letter = await write(message, id);
          const before = (context.state.get(id) as Served | undefined)?.recipients ?? [];
          const recipients = letter.recipients.filter((address) => !before.includes(address));
          const refusals = await send(server, settings, { ...letter, recipients }, signal);
          if (refusals.length === 0) {
            if (before.length > 0) await context.state.set(id, undefined);
            return undefined;
          }
          const served = [...before, ...servedDespite(refusals, recipients)];
          if (served.length > before.length) await remember(context, id, served);
          throw failureFor(refusals, served, settings.url);
        },
      };
    },
  };
}

/** Gives what went wrong: a refusal for each recipient that was turned down, or one for the whole mail. */
async function send(
  server: TlsServer,
  settings: SmtpSettings,
  letter: Letter,
  signal: AbortSignal,
): Promise<Refusal[]> {
  const { from, user, password, timeout } = settings;
  const { host, port, security, tls } = server;
  const connection = new SmtpConnection({
    host,
    port,
    tls,
    secure: security === "tls",
    requireTLS: security === "upgrade",
    ignoreTLS: security === "none",
    connectionTimeout: timeout,
    greetingTimeout: timeout,
    socketTimeout: timeout,
  });
  let stop = (): void => {};
  try {
    signal.throwIfAborted();
    if (letter.recipients.length === 0) return [];
    return await new Promise((resolve, reject) => {
      stop = () => reject(new Error("The route has stopped"));
      signal.addEventListener("abort", stop);
      const unlessFailed = (next: () => void) => (error?: Error | null) => (error ? reject(error) : next());
      const transmit = () => {
        const mime = new MailComposer(letter.mail).compile().createReadStream();
        connection.send({ from, to: [...letter.recipients] }, mime, (error, sent) => {
          if (error) return reject(error);
          connection.quit();
          resolve(sent?.rejectedErrors ?? []);
        });
      };
      const logIn = () => connection.login({ user, pass: password }, unlessFailed(transmit));
      connection.on("error", reject).on("end", () => reject(new Error("The connection was closed")));
      connection.connect(unlessFailed(user === undefined ? transmit : logIn));
    });
  } catch (error) {
    return (error as Refusal).rejectedErrors ?? [error as Refusal];
  } finally {
    signal.removeEventListener("abort", stop);
    connection.close();
    letter.attached?.destroy();
  }
}

function servedDespite(refusals: readonly Refusal[], recipients: readonly string[]): string[] {
  if (refusals.some(({ recipient }) => recipient === undefined)) return [];
  return recipients.filter((address) => !refusals.some(({ recipient }) => recipient === address));
}

async function remember({ state, scheduler }: TargetContext, id: string, recipients: string[]): Promise<void> {
  const at = scheduler.now();
  // Nothing tells an endpoint that a message was given up.
  const stale = [...state.entries()].filter(([, served]) => (served as Served).at < at - REMEMBERED_MS);
  await Promise.all([...stale.map(([key]) => state.set(key, undefined)), state.set(id, { at, recipients })]);
}

function failureFor(refusals: readonly Refusal[], served: readonly string[], url: string): RouteFailure {
  const causes = refusals.map((one) => (one.recipient ? `${one.recipient}: ${one.response}` : causeOf(one)));
  const others = served.length > 0 ? ` It went to ${served.join(", ")}.` : "";
  const isFinal = refusals.every(isForGood);
  return new RouteFailure(`${url} did not take the mail: ${causes.join("; ")}.${others}`, { isFinal });
}

/** A refused login or a failure of TLS says nothing about this mail, whatever its number. */
function isForGood({ code, responseCode = 0 }: Refusal): boolean {
  const isAboutTheMail = code === "EENVELOPE" || code === "EMESSAGE";
  return isAboutTheMail && responseCode >= 500 && responseCode !== LOGIN_REQUIRED;
}
