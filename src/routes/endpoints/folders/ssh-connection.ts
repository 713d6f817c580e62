import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import type * as Ssh from "ssh2";
import type { SftpSettings } from "../../../config/routes/folder-schema.ts";
import { BrokerError } from "../../../message/errors.ts";
import { readPem, unusable } from "../../../system/pem-files.ts";
import { addressIn } from "../server-address.ts";

type Done<Result> = (error?: Error | null, result?: Result) => void;

export type Sftp = Ssh.SFTPWrapper;

/** It does not come with Posthorn, because its install script runs a compiler, for parts that it works without. */
function loadSsh(setting: string): typeof Ssh {
  try {
    return createRequire(import.meta.url)("ssh2");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    const remedy = "Install it beside Posthorn: npm install --ignore-scripts ssh2";
    throw new BrokerError("INVALID_CONFIG", `The setting ${setting} needs the package ssh2. ${remedy}`);
  }
}

/** Reads the key, and gives a way to make connections. */
export async function prepareSsh(settings: SftpSettings, setting: string) {
  const { Client, utils } = loadSsh(setting);
  let privateKey: string | undefined;
  if (settings.privateKey !== undefined) {
    const file = { path: settings.privateKey, namedBy: `The setting ${setting}.privateKey` };
    privateKey = await readPem(file);
    const key = utils.parseKey(privateKey, settings.passphrase);
    if (key instanceof Error) throw unusable(file, `it cannot be used (${key.message})`);
    if (!key.isPrivateKey()) throw unusable(file, "that is the public key, and not the private one");
  }
  return (signal: AbortSignal) => new SshConnection(new Client(), { ...settings, privateKey }, signal);
}

/** Every request on it is answered in time, or fails. Its `privateKey` is the key itself. */
export class SshConnection {
  readonly #client: Ssh.Client;
  readonly #settings: SftpSettings;
  readonly #signal: AbortSignal;
  readonly #waiting = new Set<(error: Error) => void>();
  #lostTo: Error | undefined;

  constructor(client: Ssh.Client, settings: SftpSettings, signal: AbortSignal) {
    this.#client = client;
    this.#settings = settings;
    this.#signal = signal;
    signal.addEventListener("abort", this.close);
    client.on("error", (error) => this.#lose(error)).on("close", this.close);
  }

  get isLost(): boolean {
    return this.#lostTo !== undefined;
  }

  async startSftp(): Promise<Sftp> {
    const { url, user, password, privateKey, passphrase } = this.#settings;
    // Many servers ask for the password only in this way.
    this.#client.on("keyboard-interactive", (_name, _instructions, _language, prompts, answer) => {
      answer(prompts.map(({ echo }) => (echo ? "" : (password ?? ""))));
    });
    await this.ask((done) => {
      this.#client.once("ready", done).connect({
        ...addressIn(url),
        username: user,
        password,
        privateKey,
        passphrase,
        tryKeyboard: password !== undefined,
        readyTimeout: 0,
        hostVerifier: (key: Buffer) => this.#isKnown(key),
      });
      this.#client.setNoDelay(true);
    });
    const sftp = await this.ask<Sftp>((done) => this.#client.sftp(done));
    sftp.on("error", (error: Error) => this.#lose(error)).on("close", this.close);
    return sftp;
  }

  async ask<Result = void>(request: (done: Done<Result>) => void): Promise<Result> {
    if (this.#lostTo) throw this.#lostTo;
    const { timeout } = this.#settings;
    const timer = setTimeout(() => this.#lose(new Error(`The server gave no answer in ${timeout} ms`)), timeout);
    let fail = (_error: Error): void => {};
    try {
      return await new Promise((resolve, reject) => {
        fail = reject;
        this.#waiting.add(fail);
        request((error, result) => (error ? reject(error) : resolve(result as Result)));
      });
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(fail);
    }
  }

  readonly close = (): void => this.#lose(new Error("The connection was closed"));

  #isKnown(key: Buffer): boolean {
    const fingerprint = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
    if (this.#settings.hostKey.includes(fingerprint)) return true;
    this.#lose(new Error(`The server's key is ${fingerprint}, which is not in hostKey`));
    return false;
  }

  #lose(error: Error): void {
    if (this.#lostTo) return;
    this.#lostTo = error;
    this.#signal.removeEventListener("abort", this.close);
    for (const fail of this.#waiting) fail(error);
    this.#client.destroy();
  }
}
