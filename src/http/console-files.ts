import { readdir, readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { lookup } from "mrmime";
import Negotiator from "negotiator";
import { BrokerError, quote } from "../message/errors.ts";

// By the package's own name, which leads to the same place from src/ and from any chunk of dist/.
const BUILT_CONSOLE = join(dirname(createRequire(import.meta.url).resolve("posthorn/package.json")), "dist/console");

const SAFEGUARDS = {
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
};
/** An asset's name has the hash of its content. */
const CACHED_FOR_GOOD = "public, max-age=31536000, immutable";

interface ConsoleFile {
  readonly type: string;
  readonly plain: Buffer;
  compressed?: Promise<Buffer>;
}

/**
 * The web console's page and assets. They are read together at the first request, so that they still fit each other
 * after an upgrade has replaced the folder. A request's path only looks one up, and never reaches the file system.
 */
export class ConsoleFiles {
  readonly #folder: string;
  #files: Promise<Map<string, ConsoleFile>> | undefined;

  constructor(folder = BUILT_CONSOLE) {
    this.#folder = folder;
  }

  async serve(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const file = (await this.#load()).get(path);
    if (file === undefined) throw new BrokerError("NOT_FOUND", `The console has no file at ${quote(path)}.`);
    const isCompressed = new Negotiator(request).encoding(["gzip", "identity"]) === "gzip";
    const body = isCompressed ? await compress(file) : file.plain;
    response.writeHead(200, {
      ...SAFEGUARDS,
      ...(isCompressed && { "content-encoding": "gzip" }),
      "content-type": file.type,
      "content-length": body.length,
      "cache-control": path === "/" ? "no-cache" : CACHED_FOR_GOOD,
      vary: "accept-encoding",
    });
    response.end(body);
  }

  #load(): Promise<Map<string, ConsoleFile>> {
    this.#files ??= readFolder(this.#folder).catch((cause) => {
      this.#files = undefined;
      const problem = `The console's files cannot be read (${cause.code}). In a clone, "npm run build" makes them.`;
      throw new BrokerError("NOT_FOUND", problem, { cause });
    });
    return this.#files;
  }
}

async function readFolder(folder: string): Promise<Map<string, ConsoleFile>> {
  const files = new Map([["/", await read(join(folder, "index.html"))]]);
  for (const entry of await readdir(join(folder, "assets"), { withFileTypes: true })) {
    if (entry.isFile()) files.set(`/assets/${entry.name}`, await read(join(folder, "assets", entry.name)));
  }
  return files;
}

async function read(path: string): Promise<ConsoleFile> {
  const type = lookup(path) ?? "application/octet-stream";
  return { type: type.startsWith("text/") ? `${type}; charset=utf-8` : type, plain: await readFile(path) };
}

function compress(file: ConsoleFile): Promise<Buffer> {
  file.compressed ??= promisify(gzip)(file.plain, { level: 9 });
  return file.compressed;
}
