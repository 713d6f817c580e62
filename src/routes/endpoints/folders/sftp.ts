import { posix } from "node:path";
import type { SftpSettings } from "../../../config/routes/folder-schema.ts";
import type { FileFacts, Folder, Place } from "./folder.ts";
import { prepareSsh, type Sftp, type SshConnection } from "./ssh-connection.ts";

const PIECE_BYTES = 128 * 1024;
const NO_SUCH_FILE = 2;
const UNSUPPORTED = 8;

type Stats = Parameters<Parameters<Sftp["lstat"]>[1]>[1];

export async function sftpPlace(settings: SftpSettings, setting: string): Promise<Place> {
  const connect = await prepareSsh(settings, setting);
  return {
    label: `${settings.folder} at ${settings.url}`,
    async open(signal) {
      signal.throwIfAborted();
      const connection = connect(signal);
      try {
        return new SftpFolder(connection, await connection.startSftp(), settings.folder);
      } catch (error) {
        connection.close();
        throw error;
      }
    },
  };
}

class SftpFolder implements Folder {
  readonly #connection: SshConnection;
  readonly #sftp: Sftp;
  readonly #root: string;

  constructor(connection: SshConnection, sftp: Sftp, root: string) {
    this.#connection = connection;
    this.#sftp = sftp;
    this.#root = root;
  }

  get isLost(): boolean {
    return this.#connection.isLost;
  }

  async names(): Promise<string[]> {
    type Entry = { filename: string; attrs: Stats };
    const entries = await this.#connection.ask<Entry[]>((done) => this.#sftp.readdir(this.#root, done));
    return entries.filter(({ attrs }) => attrs.isFile()).map(({ filename }) => filename);
  }

  async look(path: string): Promise<FileFacts | undefined> {
    try {
      const { size, mtime } = await this.#connection.ask<Stats>((done) => this.#sftp.lstat(this.#at(path), done));
      return { sizeBytes: size, modifiedMs: mtime ? mtime * 1000 : undefined };
    } catch (error) {
      if (codeOf(error) === NO_SUCH_FILE) return undefined;
      throw error;
    }
  }

  async *read(name: string): AsyncGenerator<Uint8Array> {
    const file = await this.#open(name, "r");
    try {
      for (let position = 0; ; ) {
        const piece = Buffer.allocUnsafe(PIECE_BYTES);
        const length = await this.#connection.ask<number>((done) =>
          this.#sftp.read(file, piece, 0, PIECE_BYTES, position, done),
        );
        if (length === 0) return;
        position += length;
        yield piece.subarray(0, length);
      }
    } finally {
      await this.#close(file);
    }
  }

  async write(name: string, pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const file = await this.#open(name, "w");
    try {
      let position = 0;
      for await (const piece of pieces) {
        const bytes = Buffer.from(piece.buffer, piece.byteOffset, piece.length);
        for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
          const length = Math.min(PIECE_BYTES, bytes.length - start);
          await this.#connection.ask((done) => this.#sftp.write(file, bytes, start, length, position, done));
          position += length;
        }
      }
      await this.#ifOffered((done) => this.#sftp.ext_openssh_fsync(file, done));
    } finally {
      await this.#close(file);
    }
  }

  async rename(name: string, path: string): Promise<void> {
    const [from, to] = [this.#at(name), this.#at(path)];
    if (await this.#ifOffered((done) => this.#sftp.ext_openssh_rename(from, to, done))) return;
    // The protocol's own rename replaces nothing.
    if (await this.look(path)) await this.remove(path);
    await this.#connection.ask((done) => this.#sftp.rename(from, to, done));
  }

  remove(name: string): Promise<void> {
    return this.#connection.ask((done) => this.#sftp.unlink(this.#at(name), done));
  }

  async makeFolder(path: string): Promise<void> {
    if (!(await this.look(path))) await this.#connection.ask((done) => this.#sftp.mkdir(this.#at(path), done));
  }

  close(): void {
    this.#connection.close();
  }

  #at(path: string): string {
    return posix.isAbsolute(path) ? path : posix.join(this.#root, path);
  }

  #open(name: string, mode: "r" | "w"): Promise<Buffer> {
    return this.#connection.ask((done) => this.#sftp.open(this.#at(name), mode, done));
  }

  #close(file: Buffer): Promise<void> {
    return this.#connection.ask((done) => this.#sftp.close(file, done));
  }

  /** For OpenSSH's extensions. The library throws at once for one that the server has not announced. */
  #ifOffered(request: (done: (error?: Error | null) => void) => void): Promise<boolean> {
    return this.#connection.ask((done) => {
      try {
        request((error) => (codeOf(error) === UNSUPPORTED ? done(null, false) : done(error, true)));
      } catch {
        done(null, false);
      }
    });
  }
}

function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | null | undefined)?.code;
}
