import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import { TLSSocket } from "node:tls";
import { Client, FTPError } from "basic-ftp";
import type { FtpSettings } from "../../../config/routes/folder-schema.ts";
import { quote } from "../../../message/errors.ts";
import { readTlsServer } from "../server-address.ts";
import type { FileFacts, Folder, Place } from "./folder.ts";

const SECURE = { tls: "implicit", upgrade: true, none: false } as const;
const NO_SUCH_FILE = 550;

export async function ftpPlace(settings: FtpSettings, setting: string): Promise<Place> {
  const { url, user, password, folder, timeout } = settings;
  const { host, port, security, tls } = await readTlsServer(settings, setting);
  return {
    label: `${folder} at ${url}`,
    async open(signal) {
      signal.throwIfAborted();
      const client = new Client(timeout);
      const opened = new FtpFolder(client, signal);
      try {
        await client.access({ host, port, user, password, secure: SECURE[security], secureOptions: { ...tls } });
        if (folder !== ".") await client.cd(folder);
        return opened;
      } catch (error) {
        const isRefused = error instanceof FTPError && error.code >= 500;
        const hasNoTls = isRefused && security === "upgrade" && !client.ftp.hasTLS;
        opened.close();
        if (!hasNoTls) throw error;
        throw new Error(`It answered ${quote(error.message)} before TLS began. To do without, set startTls: false`);
      }
    },
  };
}

class FtpFolder implements Folder {
  readonly #client: Client;
  readonly #signal: AbortSignal;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    signal.addEventListener("abort", this.close);
  }

  get isLost(): boolean {
    return this.#client.closed;
  }

  async names(): Promise<string[]> {
    return (await this.#client.list()).filter(({ isFile }) => isFile).map(({ name }) => name);
  }

  // A listing's times may be only to the minute, and change their form as a file ages.
  async look(path: string): Promise<FileFacts | undefined> {
    const sizeBytes = await this.#client.size(path).catch(unlessRefused((code) => code === NO_SUCH_FILE));
    if (sizeBytes === undefined) return undefined;
    const modified = await this.#client.lastMod(path).catch(unlessRefused((code) => code >= 500));
    return { sizeBytes, modifiedMs: modified?.getTime() };
  }

  async *read(name: string): AsyncGenerator<Uint8Array> {
    const pieces = new PassThrough();
    let isOver = false;
    const transfer = this.#client.downloadTo(pieces, name).finally(() => {
      isOver = true;
    });
    transfer.catch(() => {});
    try {
      yield* pieces;
      // The stream ends in the same way if it is cut short. Only the server's last word says that it is whole.
      await transfer;
    } finally {
      if (!isOver) this.close();
    }
  }

  async write(name: string, pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const source = Readable.from(this.#afterHandshake(pieces), { objectMode: false });
    try {
      await this.#client.uploadFrom(source, name);
    } finally {
      source.destroy();
    }
  }

  async rename(name: string, path: string): Promise<void> {
    await this.#client.rename(name, path);
  }

  async remove(name: string): Promise<void> {
    await this.#client.remove(name);
  }

  // The answer is the same whether it is there already or may not be made. The move that follows tells which.
  async makeFolder(path: string): Promise<void> {
    await this.#client.sendIgnoringError(`MKD ${path}`);
  }

  readonly close = (): void => {
    this.#signal.removeEventListener("abort", this.close);
    this.#client.close();
  };

  // Otherwise the library ends the upload of an empty file in the middle of the TLS handshake, and it fails.
  async *#afterHandshake(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const socket = this.#client.ftp.dataSocket;
    if (socket instanceof TLSSocket && !socket.authorized) await once(socket, "secureConnect");
    yield* pieces;
  }
}

function unlessRefused(isExpected: (code: number) => boolean) {
  return (error: unknown): undefined => {
    if (!(error instanceof FTPError && isExpected(error.code))) throw error;
  };
}
