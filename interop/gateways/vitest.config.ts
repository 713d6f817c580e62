import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["interop/gateways/*.test.ts"],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
    isolate: false,
    maxWorkers: 1,
  },
});
