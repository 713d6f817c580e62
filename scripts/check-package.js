// Tries the project as newcomers get it: as a fresh clone, as a packed file and from a git URL. It needs the registry.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { compiler, root } from "./setup.js";

const STEP_LIMIT_MS = 300_000;
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "posthorn-package-"));

// Compiled against the installed package, so its type declarations are tried too.
const USER_PROGRAM = `
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";

await using broker = await startBroker({ data: "./data", listen: [{ port: 0 }] });
await using client = await connect(broker);
await client.queue<string>("orders").send("order 1");
const message = await client.queue<string>("orders").receive({ timeout: "10s" });
console.log(message?.body);

const home = "http://127.0.0.1:" + broker.port;
const [script] = /assets[^"]+js/.exec(await (await fetch(home)).text()) ?? [];
console.log("console", (await fetch(home + "/" + script)).status);
`;

try {
  const repository = commitWorkingTree();
  await startsFromClone(clone(repository, "started"));

  const unbuilt = clone(repository, "packed");
  const [{ filename }] = JSON.parse(run(unbuilt, "npm", "pack", "--json"));
  installs("from-file", join(unbuilt, filename));
  installs("from-git", `git+${pathToFileURL(repository)}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

/** A repository of its own, so that changes not yet committed are tried too. */
function commitWorkingTree() {
  const repository = join(scratch, "repository");
  const files = run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  const settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"];
  run(repository, "git", "init", "--quiet");
  run(repository, "git", "add", "--all");
  run(repository, "git", ...settings, "commit", "--quiet", "--message", "The working tree");
  return repository;
}

function clone(repository, name) {
  run(scratch, "git", "clone", "--quiet", repository, name);
  return join(scratch, name);
}

async function startsFromClone(cwd) {
  const npm = spawn("npm", ["start", "--", "--port", "0"], {
    cwd,
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const killAll = () => process.kill(-npm.pid, "SIGKILL");
  const deadline = setTimeout(killAll, STEP_LIMIT_MS);
  const lines = [];
  createInterface(npm.stderr).on("line", (line) => {
    lines.push(line);
    if (line.includes("ready on amqp://127.0.0.1:")) npm.kill("SIGTERM");
  });
  // Standard error stays open for as long as the broker lives, even if npm has gone.
  const [status] = await once(npm, "close");
  clearTimeout(deadline);
  assert.match(lines.join("\n"), /ready on[\s\S]*has stopped/);
  assert.equal(status, 0);
  console.log("ok: npm start in a fresh clone, stopped by SIGTERM");
}

function installs(name, specifier) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ name, private: true, type: "module" }));
  writeFileSync(join(project, "main.ts"), USER_PROGRAM);
  run(project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", specifier);

  assert.equal(run(project, join(project, "node_modules/.bin/posthorn"), "--version"), version);
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--lib", "es2023,dom,esnext.disposable"];
  run(project, process.execPath, compiler, ...options, "main.ts");
  assert.equal(run(project, process.execPath, "main.js"), "order 1\nconsole 200");
  console.log(`ok: installed ${name}`);
}

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", timeout: STEP_LIMIT_MS }).trim();
}
