// Tries the project as newcomers get it: as a fresh clone, as a packed file and from a git URL. It needs the registry.
// The commands and programs are those of the README.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisedOutput } from "./promised-output.js";
import { readmeSnippets } from "./readme-snippets.js";
import { compiler, root } from "./setup.js";

const STEP_LIMIT_MS = 300_000;
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const readme = readmeSnippets();
const scratch = mkdtempSync(join(tmpdir(), "posthorn-package-"));
// Each clone would otherwise ask the registry again about hundreds of packages that have just been installed.
process.env.npm_config_prefer_offline = "true";

// Compiled against the installed package, so its type declarations are tried too.
const USER_PROGRAM = `
import { startBroker } from "posthorn";
import { connect } from "posthorn/client";
import { startTestBroker } from "posthorn/testing";

await using testBroker = await startTestBroker();
await using tester = await connect(testBroker);
await tester.queue("orders").send("order 0");
console.log(testBroker.sent("orders")[0]?.body);

// @ts-expect-error The types have not decayed to any.
const _wrong: Parameters<typeof startBroker>[0] = { listen: [{ port: "http" }] };

await using broker = await startBroker({ data: "./data", listen: [{ port: 0 }] });
await using client = await connect(broker);
await client.queue<string>("orders").send("order 1");
const message = await client.queue<string>("orders").receive({ timeout: "10s" });
console.log(message?.body);

const home = "http://127.0.0.1:" + broker.port;
const [script] = /assets[^"]+js/.exec(await (await fetch(home)).text()) ?? [];
console.log("console", (await fetch(home + "/" + script)).status);
`;

const USER_PAGE = `
import { connect } from "posthorn/client";

const client = await connect("wss://broker.example");
const message = await client.queue<string>("titles").receive();
document.title = message?.body ?? "";
`;

try {
  const repository = commitWorkingTree();
  await startsFromClone(clone(repository, "started"));

  const unbuilt = clone(repository, "packed");
  const [{ filename }] = JSON.parse(run(unbuilt, "npm", "pack", "--json"));
  const packed = join(unbuilt, filename);
  isWellFormed(packed);
  const project = installs("from-file", packed);
  compilesPage(project);
  runsReadmePrograms(project);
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
  const npm = spawn("sh", ["-c", `exec ${readme.start}`], {
    cwd,
    env: { ...process.env, POSTHORN_PORT: "0" },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const killAll = () => process.kill(-npm.pid, "SIGKILL");
  const deadline = setTimeout(killAll, STEP_LIMIT_MS);
  // Standard error stays open for as long as the broker lives, even if npm has gone.
  const closed = once(npm, "close").finally(() => clearTimeout(deadline));
  const lines = [];
  const url = await new Promise((resolve) => {
    createInterface(npm.stderr).on("line", (line) => {
      lines.push(line);
      const ready = /ready on (amqp:\/\/127\.0\.0\.1:\d+)/.exec(line);
      if (ready) resolve(ready[1]);
    });
    closed.then(() => resolve(undefined));
  });

  try {
    assert.ok(url, `The broker did not start:\n${lines.join("\n")}`);
    runsReadmeCommands(cwd, url);
  } finally {
    npm.kill("SIGTERM");
  }
  const [status] = await closed;
  assert.match(lines.join("\n"), /has stopped/);
  assert.equal(status, 0);
  console.log("ok: npm start in a fresh clone, stopped by SIGTERM");
}

function runsReadmeCommands(cwd, url) {
  // npx links the clone into its cache, and must never look for the package anywhere else.
  const npx = { npm_config_cache: join(scratch, "npm-cache"), npm_config_offline: "true" };
  const env = { ...process.env, ...npx, POSTHORN_URL: url };
  const script = readme.commands.join("\n");
  const printed = execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", timeout: STEP_LIMIT_MS });
  // The message comes back, and then its queue is listed.
  assert.match(printed, /^first order\n[\s\S]*^orders\b/m);
  console.log("ok: the README's commands");
}

function runsReadmePrograms(project) {
  for (const [index, program] of readme.programs.entries()) {
    const folder = join(project, `readme-${index}`);
    mkdirSync(folder);
    writeFileSync(join(folder, "main.js"), program);
    assert.equal(run(folder, process.execPath, "main.js"), promisedOutput(program).trim());
  }
  console.log("ok: the README's programs");
}

function isWellFormed(packed) {
  const tools = join(root, "node_modules/.bin");
  show(scratch, join(tools, "publint"), "--strict", packed);
  // Every entry point, under `nodenext` and `bundler`.
  show(
    scratch,
    join(tools, "attw"),
    "--profile",
    "esm-only",
    "--no-definitely-typed",
    "--format",
    "table-flipped",
    packed,
  );
}

function installs(name, specifier) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ name, private: true, type: "module" }));
  writeFileSync(join(project, "main.ts"), USER_PROGRAM);
  run(project, "npm", "install", "--no-audit", "--no-fund", specifier);

  assert.equal(run(project, join(project, "node_modules/.bin/posthorn"), "--version"), version);
  const nodeTypes = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
  compile(project, "main.ts", "--module", "nodenext", "--lib", "es2023,esnext.disposable", ...nodeTypes);
  assert.equal(run(project, process.execPath, "main.js"), "order 0\norder 1\nconsole 200");
  console.log(`ok: installed ${name}`);
  return project;
}

function compilesPage(project) {
  writeFileSync(join(project, "page.ts"), USER_PAGE);
  const forBundler = ["--module", "esnext", "--moduleResolution", "bundler", "--noEmit"];
  compile(project, "page.ts", ...forBundler, "--lib", "es2023,dom,esnext.disposable");
  console.log("ok: the client's types resolve for a bundler, with none of Node's");
}

function compile(project, file, ...flags) {
  show(project, process.execPath, compiler, file, "--strict", "--target", "es2023", "--skipDefaultLibCheck", ...flags);
}

/** For a tool that reports its faults on standard output. */
function show(cwd, command, ...args) {
  execFileSync(command, args, { cwd, stdio: "inherit", timeout: STEP_LIMIT_MS });
}

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", timeout: STEP_LIMIT_MS }).trim();
}
