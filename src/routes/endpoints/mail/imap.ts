import { ImapFlow } from "imapflow";
import type { ImapSettings } from "../../../config/routes/mail-schema.ts";
import { quote } from "../../../message/errors.ts";
import type { Source, SourceContext } from "../endpoint.ts";
import { Doorbell } from "../polling/doorbell.ts";
import { Ledger } from "../polling/ledger.ts";
import { Setbacks } from "../polling/setbacks.ts";
import { causeOf, readTlsServer, type TlsServer } from "../server-address.ts";
import { draftsOf } from "./mail-drafts.ts";

const RECONNECT_MS = 30_000;
const IDLE_AFTER_MS = 100;
const BY_UID = { uid: true };

export async function prepareImap(settings: ImapSettings, setting: string): Promise<Source> {
  const server = await readTlsServer(settings, setting);
  return { run: (context) => new MailboxReader(server, settings, context).run() };
}

/** Makes messages of each mail in a mailbox, and then marks, moves or deletes it. */
class MailboxReader {
  readonly #server: TlsServer;
  readonly #settings: ImapSettings;
  readonly #context: SourceContext;
  readonly #label: string;
  readonly #ledger: Ledger;
  readonly #setbacks: Setbacks;
  readonly #doorbell: Doorbell;

  constructor(server: TlsServer, settings: ImapSettings, context: SourceContext) {
    this.#server = server;
    this.#settings = settings;
    this.#context = context;
    this.#label = `${settings.mailbox} of ${settings.user} at ${settings.url}`;
    this.#ledger = new Ledger(context);
    this.#setbacks = new Setbacks(context, settings.every);
    this.#doorbell = new Doorbell(context);
  }

  async run(): Promise<void> {
    const { signal, pause } = this.#context;
    while (!signal.aborted) {
      const client = this.#newClient();
      const close = () => client.close();
      signal.addEventListener("abort", close);
      try {
        await this.#follow(client);
      } catch (error) {
        this.#setbacks.show(`The mailbox ${this.#label} cannot be read: ${causeOf(error)}.`);
      } finally {
        signal.removeEventListener("abort", close);
        close();
      }
      await pause(Math.min(this.#settings.every, RECONNECT_MS));
    }
  }

  #newClient(): ImapFlow {
    const { host, port, security, tls } = this.#server;
    const { user, password, timeout } = this.#settings;
    const client = new ImapFlow({
      host,
      port,
      tls,
      secure: security === "tls",
      doSTARTTLS: security === "upgrade",
      auth: { user, pass: password },
      logger: false,
      autoIdleDelay: IDLE_AFTER_MS,
      connectionTimeout: timeout,
      greetingTimeout: timeout,
      socketTimeout: timeout,
    });
    const { ring } = this.#doorbell;
    return client.on("exists", ring).on("error", ring).on("close", ring);
  }

  async #follow(client: ImapFlow): Promise<void> {
    const { mailbox, moveTo, every } = this.#settings;
    await client.connect();
    if (moveTo !== undefined) await client.mailboxCreate(moveTo);
    const { uidValidity } = await client.mailboxOpen(mailbox);
    while (client.usable) {
      // A mail's number means something only together with these.
      await this.#lookThrough(client, `${this.#label} ${uidValidity}`);
      this.#setbacks.show();
      await this.#doorbell.wait(every);
    }
  }

  async #lookThrough(client: ImapFlow, version: string): Promise<void> {
    const isOnlyMarked = this.#settings.moveTo === undefined && !this.#settings.delete;
    // Some servers show new mail only after this.
    await client.noop();
    const uids = await client.search({ deleted: false, ...(isOnlyMarked && { seen: false }) }, BY_UID);
    if (!Array.isArray(uids)) throw new Error("The server did not list its mail");
    const present = new Set(uids.map(String));
    await this.#ledger.forgetAllBut(present);
    this.#setbacks.clearAllBut(present);

    for (const uid of present) {
      if (!client.usable) return;
      if (this.#setbacks.isWaiting(uid)) continue;
      try {
        if (!this.#ledger.has(uid, version)) await this.#store(client, uid, version);
        if (!(await this.#clearAway(client, uid))) throw new Error("It is stored, but the server will not change it");
        await this.#ledger.forget(uid);
        this.#setbacks.clear(uid);
      } catch (error) {
        this.#setbacks.add(uid, `The mail with UID ${uid} stays in ${this.#label}: ${causeOf(error)}.`);
      }
    }
  }

  async #store(client: ImapFlow, uid: string, version: string): Promise<void> {
    const { maxMessageBytes, logger, route } = this.#context;
    const mail = await client.fetchOne(uid, { size: true, envelope: true, bodyStructure: true }, BY_UID);
    if (!mail) throw new Error("The server no longer has it");
    const subject = quote(mail.envelope?.subject ?? "");
    if ((mail.size ?? 0) > maxMessageBytes) {
      throw new Error(`${subject} has ${mail.size} bytes, and limits.messageSize allows ${maxMessageBytes}`);
    }
    const drafts = await draftsOf(client, mail, this.#settings);
    if (drafts.length > 0) await this.#ledger.store(uid, version, drafts);
    else logger.info(`The mail ${subject} in ${this.#label} has no attachment to take.`, { route });
  }

  async #clearAway(client: ImapFlow, uid: string): Promise<boolean> {
    const { moveTo } = this.#settings;
    if (moveTo !== undefined) return Boolean(await client.messageMove(uid, moveTo, BY_UID));
    if (this.#settings.delete) return client.messageDelete(uid, BY_UID);
    return client.messageFlagsAdd(uid, ["\\Seen"], BY_UID);
  }
}
