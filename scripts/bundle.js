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
    external: (id) => outside.some((name) => id === name || id.startsWith(`${name}/`)),
    transform: { target: "es2023" },
    output: {
      dir: join(root, "dist"),
      cleanDir: true,
      chunkFileNames: "chunks/[name].js",
      minifyInternalExports: false,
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
