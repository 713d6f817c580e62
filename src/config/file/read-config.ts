import { createReadStream } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { refusal } from "../mistake.ts";
import type { BrokerConfig } from "../schema.ts";
import type { Environment } from "./environment.ts";
import { parseConfig } from "./parse-config.ts";
import { withAbsolutePaths } from "./paths.ts";

export const MAX_FILE_BYTES = 4 * 2 ** 20;

const READ_FAILURES = new Map([
  ["ENOENT", "There is no such file."],
  ["EISDIR", "This is a directory, and the configuration is a file."],
  ["EACCES", "This user may not read the file."],
]);

/** The checked contents of a YAML file, with its paths made absolute. */
export async function readConfig(file: string, environment: Environment): Promise<BrokerConfig> {
  const config = parseConfig(await readText(file, MAX_FILE_BYTES), file, environment);
  return withAbsolutePaths(config, dirname(file));
}

export async function readText(file: string, maxBytes: number): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: maxBytes })).catch((error: NodeJS.ErrnoException) => {
    throw refusal([`${file}: ${READ_FAILURES.get(error.code ?? "") ?? error.message}`]);
  });
  if (bytes.length > maxBytes)
    throw refusal([`${file}: A configuration file may have at most ${maxBytes / 2 ** 20} MiB.`]);
  return decode(bytes, file);
}

function decode(bytes: Uint8Array, file: string): string {
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const badAt = text.search(/[\0\ufffd]/);
  if (badAt === -1) return text;
  const line = text.slice(0, badAt).split("\n").length;
  throw refusal([`${file}:${line}: This is not UTF-8; it may be UTF-16 or a Windows code page. Save it as UTF-8.`]);
}
