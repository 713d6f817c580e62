import { join } from "node:path";
import { build } from "vite";

/** Replaces `outDir`. */
export async function bundleConsole(root, outDir) {
  // Vite sets this for the whole process, in which `npm start` goes on to run the broker.
  const { NODE_ENV } = process.env;
  process.env.NODE_ENV = "production";
  await build({
    root: join(root, "console"),
    configFile: false,
    // Relative addresses work under a proxy's prefix.
    base: "./",
    logLevel: "warn",
    build: {
      outDir,
      emptyOutDir: true,
      // The first versions with light-dark() in CSS.
      target: ["chrome123", "firefox120", "safari17.5"],
      modulePreload: { polyfill: false },
      reportCompressedSize: false,
      license: { fileName: "licenses.md" },
    },
  });
  if (NODE_ENV === undefined) delete process.env.NODE_ENV;
  else process.env.NODE_ENV = NODE_ENV;
}
