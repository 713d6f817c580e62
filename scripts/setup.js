// What a fresh clone needs before it can run. This file may use nothing but Node itself.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const compiler = join(root, "node_modules/typescript/bin/tsc");

/** Installs the dependencies unless each is there in the version that the lock file names. */
export function installIfNeeded() {
  const { packages } = readJson("package-lock.json");
  const { dependencies, devDependencies } = packages[""];
  const folders = Object.keys({ ...dependencies, ...devDependencies }).map((name) => `node_modules/${name}`);
  if (folders.every((folder) => installedVersion(folder) === packages[folder].version)) return;

  console.error("Installing dependencies…");
  // The flags undo what an outer npm passes down, as under `npm pack --dry-run` or `npm install --global`.
  const flags = "--include=dev --ignore-scripts --no-audit --no-fund --no-dry-run --no-global";
  // On Windows npm is a batch file, which only a shell can run.
  run(`npm ci ${flags}`, [], { shell: true });
}

/** Builds dist/ from src/ and console/, unless nothing has changed since the last time. */
export async function buildIfStale() {
  await ifStale("dist/.sources", ["tsconfig.json", "scripts/bundle.js", ...sourcesIn("src")], async () => {
    const { bundle } = await import("./bundle.js");
    await bundle(root);
  });

  // The console is built apart, since the step above empties dist/.
  const built = join(root, ".cache/console/files");
  const sources = ["scripts/bundle-console.js", ...sourcesIn("console")];
  await ifStale("dist/.console-sources", sources, async () => {
    await ifStale(".cache/console/sources", sources, async () => {
      const { bundleConsole } = await import("./bundle-console.js");
      await bundleConsole(root, built);
    });
    rmSync(join(root, "dist/console"), { recursive: true, force: true });
    cpSync(built, join(root, "dist/console"), { recursive: true });
  });
}

/** Only the package's users need these, and they take much longer than the build, which removes the old ones. */
export function declareTypesIfMissing() {
  if (existsSync(join(root, "dist/index.d.ts"))) return;
  rmSync(join(root, "dist/.tsbuildinfo"), { force: true });
  run(process.execPath, [compiler, "--noCheck", "--emitDeclarationOnly"]);
}

/** Does the work unless the stamp says that it was done for these very files. */
async function ifStale(stampFile, files, work) {
  const stamp = join(root, stampFile);
  const times = ["package-lock.json", ...files]
    .map((file) => `${file} ${statSync(join(root, file)).mtimeMs}`)
    .join("\n");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === times) return;
  rmSync(stamp, { force: true });
  await work();
  writeFileSync(stamp, times);
}

function sourcesIn(folder) {
  return readdirSync(join(root, folder), { recursive: true })
    .filter((file) => /\.(tsx?|css|html|svg|json)$/.test(file) && !file.endsWith(".test.ts"))
    .map((file) => join(folder, file))
    .sort();
}

function installedVersion(folder) {
  const manifest = join(folder, "package.json");
  return existsSync(join(root, manifest)) ? readJson(manifest).version : undefined;
}

function readJson(file) {
  return JSON.parse(readFileSync(join(root, file), "utf8"));
}

// All output goes to standard error, since `npm pack` prints its result on standard output.
function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) throw new Error(`Set-up failed at: ${[command, ...args].join(" ")}`, { cause: error });
}
