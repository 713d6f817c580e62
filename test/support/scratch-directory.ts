import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** An empty directory that goes when it is disposed of. */
export function scratchDirectory(): { path: string } & Disposable {
  const path = mkdtempSync(join(tmpdir(), "posthorn-test-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true, maxRetries: 3 }) };
}

/** One that goes when the test ends. Call it before a broker starts there, so that it goes after the broker has. */
export function scratchPath(): string {
  const directory = scratchDirectory();
  onTestFinished(() => directory[Symbol.dispose]());
  return directory.path;
}
