import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

// Node takes longer to load some hundreds of small modules than the broker takes to start, so dist/ has a few large
// ones. The entries share their chunks, and a dynamic import still loads on first use.
// Code in src/ therefore cannot find a file by its own position: a worker, say, needs an entry here.
const ENTRIES = {
  index: "src/index.ts",
  "client/index": "src/client/index.ts",
  "testing/index": "src/testing/index.ts",
  "cli/main": "src/cli/main.ts",
  // Not public. Its worker is made from the text of a function, so a test runs it as it is built.
  "system/xpath": "src/system/xpath.ts",
};

const BROKER = "src/broker.ts";
// These run without a broker, and should load only the part of it that they need.
const SHARERS = {
  cli: "src/cli/main.ts",
  client: "src/client/index.ts",
  config: "src/config/file/read-config.ts",
  admin: "src/cli/admin/commands.ts",
  send: "src/cli/messaging/run-send.ts",
};

/**
 * Puts what a broker loads at its start into one chunk for each set of sharers. Left alone, the bundler would cut it up
 * wherever any dynamic import shares a module with it.
 */
function chunkOf(root, id, graph) {
  const loadedBy = new Set([id]);
  for (const each of loadedBy) for (const importer of graph.getModuleInfo(each).importers) loadedBy.add(importer);
  if (!loadedBy.has(join(root, BROKER))) return null;
  return ["broker", ...Object.keys(SHARERS).filter((name) => loadedBy.has(join(root, SHARERS[name])))].join("-");
}

/** Replaces dist/. */
export async function bundle(root) {
  // Other dependencies stay outside. Zod is a hundred modules, most of them translations that we do not use.
  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const outside = Object.keys(dependencies).filter((name) => name !== "zod");
  const zodLicence = `/*! This file includes Zod.\n\n${readFileSync(join(root, "node_modules/zod/LICENSE"), "utf8")}*/`;

  await build({
    cwd: root,
    input: ENTRIES,
    platform: "node",
    preserveEntrySignatures: "allow-extension",
    external: (id) => outside.some((name) => id === name || id.startsWith(`${name}/`)),
    transform: { target: "es2023" },
    output: {
      dir: join(root, "dist"),
      cleanDir: true,
      chunkFileNames: "chunks/[name].js",
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ debugName: "broker", name: (id, graph) => chunkOf(root, id, graph) }],
      },
      minifyInternalExports: false,
      // One character beyond ASCII would make Node keep a whole chunk's text in two bytes each.
      charset: "ascii",
      comments: { jsdoc: false },
      postFooter: ({ moduleIds }) => (moduleIds.some((id) => /node_modules.zod/.test(id)) ? zodLicence : ""),
    },
  });

  // One file that imports nothing, so that a page can also use it with no bundler.
  await build({
    cwd: root,
    input: "src/client/browser.ts",
    platform: "browser",
    treeshake: { moduleSideEffects: false, propertyReadSideEffects: false },
    transform: { target: "es2023" },
    output: { file: join(root, "dist/client/browser.js"), minify: true, comments: false },
  });
}
