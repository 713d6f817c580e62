import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "es2023" },
  test: {
    include: ["interop/bridges/*.test.ts"],
    testTimeout: 30_000,
    hookTimeout: 120_000,
    isolate: false,
    maxWorkers: 1,
  },
});
