import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Source, Stylesheet } from "./worker/xslt.ts";

const MAX_STYLESHEET_BYTES = 4 * 2 ** 20;
const COMPILE_MS = 120_000;
const MAX_COMPLAINT_LENGTH = 500;

const { resolve } = createRequire(import.meta.url);

/** They are optional dependencies, since their licence is not an open one. */
export function hasSaxon(): boolean {
  try {
    return ["saxon-js", "xslt3"].every((name) => resolve(name));
  } catch {
    return false;
  }
}

export async function readStylesheet(path: string): Promise<Uint8Array> {
  if (!hasSaxon()) throw new Error("XSLT needs two optional packages. Run: npm install saxon-js@2 xslt3@2");
  const file = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error("There is no such file.") : error;
  });
  if (!file.isFile()) throw new Error("It is not a file.");
  if (file.size > MAX_STYLESHEET_BYTES) throw new Error(`It has more than ${MAX_STYLESHEET_BYTES} bytes.`);
  return new Uint8Array(await readFile(path));
}

/** SaxonJS offers its compiler as a command, from file to file. */
export async function compileStylesheet(source: Source): Promise<Stylesheet> {
  const directory = await mkdtemp(join(tmpdir(), "posthorn-xslt-"));
  const [path, target] = [join(directory, "stylesheet.xsl"), join(directory, "compiled.json")];
  try {
    await writeFile(path, source.text);
    const command = [resolve("xslt3"), `-xsl:${path}`, `-export:${target}`, "-nogo"];
    await promisify(execFile)(process.execPath, command, { timeout: COMPILE_MS }).catch(complain);
    return { ...source, path, compiled: await readFile(target, "utf8") };
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

function complain({ killed, stderr, message }: Error & { killed?: boolean; stderr?: string }): never {
  if (killed) throw new Error(`Compiling it took more than ${COMPILE_MS} ms.`);
  throw new Error(
    `It does not compile: ${(stderr || message).replace(/\s+/g, " ").trim().slice(0, MAX_COMPLAINT_LENGTH)}`,
  );
}
