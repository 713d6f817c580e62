import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 cannot run `await using` as written.
  oxc: { target: "es2023" },
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts", "examples/**/*.test.js"],
    // The examples import the built package, which Node loads as it does for a user.
    server: { deps: { external: [/\/dist\//] } },
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
