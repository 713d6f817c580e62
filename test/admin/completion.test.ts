import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { PROGRAM } from "../support/program.ts";

test("bash completes commands, flags and the broker's own names, which stay text", async () => {
  await using broker = await startTestBroker({ queues: { orders: {}, "or $(echo ran)": {}, other: {} } });
  const script = `
    posthorn() { "$NODE" "$PROGRAM" "$@"; }
    source <(posthorn completion bash)
    try() { COMP_WORDS=(posthorn "$@"); COMP_CWORD=$#; _posthorn; eval "printf '[%s]' \${COMPREPLY[*]}"; echo; }
    try que
    try queues purge --j
    try queues purge or`;
  const env = { ...process.env, NODE: process.execPath, PROGRAM, POSTHORN_URL: broker.url };

  const { stdout } = await promisify(execFile)("bash", ["-c", script], { env });

  expect(stdout).toBe("[queues]\n[--json]\n[or $(echo ran)][orders]\n");
});
