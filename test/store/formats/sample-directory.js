import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { startBroker } from "../../../dist/index.js";

const PROGRAM = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));
const [directory] = process.argv.slice(2);
const data = join(directory, "data");
mkdirSync(directory);
cpSync(new URL("sample-config.json", import.meta.url), join(directory, "config.json"));
const config = JSON.parse(readFileSync(join(directory, "config.json"), "utf8"));

export const broker = await startBroker({ ...config, data, listen: [{ port: 0 }] });

/** Stops the broker, and puts an export and a backup beside its data. */
export async function saveSample() {
  await broker.close();

  for (const [command, name] of [
    ["export", "export.jsonl"],
    ["backup", "backup"],
  ]) {
    const file = join(directory, name);
    execFileSync(process.execPath, [PROGRAM, "store", command, file, "--data", data], { stdio: "inherit" });
    writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
    rmSync(file);
  }
  for (const name of readdirSync(data)) if (/\.(lock|reserve)$/.test(name)) rmSync(join(data, name));
}
