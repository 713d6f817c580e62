import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { FIRST_SEGMENT, scratch, store } from "./support.ts";

/** One of the directories in `formats`. */
export function openSample(name: string) {
  const sample = fileURLToPath(new URL(`formats/${name}`, import.meta.url));
  const unzipped = (file: string) => gunzipSync(readFileSync(join(sample, `${file}.gz`)));
  const exported = unzipped("export.jsonl")
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  function copyOfSample(): string {
    const data = scratch()("data");
    cpSync(join(sample, "data"), data, { recursive: true });
    return data;
  }

  async function fromFile(command: string, file: string): Promise<string> {
    const path = scratch();
    writeFileSync(path(file), unzipped(file));
    expect(await store(path("data"), command, path(file))).toMatchObject({ status: 0 });
    return path("data");
  }

  return {
    copyOfSample,
    exported,
    config: JSON.parse(readFileSync(join(sample, "config.json"), "utf8")),
    writtenAt: Date.parse(exported.find(({ receivedAt }) => receivedAt).receivedAt),
    /** Each way to come by a data directory. */
    sources: [
      ["directory", copyOfSample],
      ["backup", () => fromFile("restore", "backup")],
      ["export", () => fromFile("import", "export.jsonl")],
    ],
    encodings: () => encodingsIn(readFileSync(join(sample, "data", FIRST_SEGMENT))),
  };
}

// Read by the numbers in docs/storage.md, and not by the code that is being tested.
function encodingsIn(bytes: Buffer) {
  const [types, formats, batchFlags] = [new Set(), new Set(), new Set()];
  let messageFlags = 0;
  for (let batch = 64; batch < bytes.length; batch += bytes.readUInt32BE(batch + 16)) {
    batchFlags.add(bytes[batch + 32]);
    for (let at = batch + 37; at < batch + bytes.readUInt32BE(batch + 16); at += bytes.readUInt32BE(at + 1)) {
      types.add(bytes[at]);
      if (bytes[at] !== 1) continue;
      formats.add(bytes[at + 21]);
      messageFlags |= bytes.readUInt16BE(at + 23);
    }
  }
  return { types, formats, batchFlags, messageFlags };
}
