import { configDefaults, defineConfig } from "vitest/config";

const ALL = ["src/**/*.test.ts", "test/**/*.test.ts", "examples/**/*.test.js"];
const MOCKING_MODULES = ["src/store/disk/node-disk.test.ts", "src/system/memory-limit.test.ts"];

export default defineConfig({
  // Node 20 cannot run `await using` as written.
  oxc: { target: "es2023" },
  test: {
    // The examples import the built package, which Node loads as it does for a user.
    server: { deps: { external: [/\/dist\//] } },
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
    maxWorkers: "100%",
    // Loading the broker again for each file would take longer than the tests do.
    projects: [
      {
        extends: true,
        test: {
          name: "shared",
          include: ALL,
          exclude: [...configDefaults.exclude, ...MOCKING_MODULES],
          isolate: false,
        },
      },
      { extends: true, test: { name: "isolated", include: MOCKING_MODULES } },
    ],
  },
});
