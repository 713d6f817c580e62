import { defineConfig } from "vitest/config";

// Apart from `npm test`, because these tests need Linux, a C compiler, a JDK and Maven.
export default defineConfig({
  test: {
    include: ["bench/test/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // The benchmark and the soak build into the same folders.
    fileParallelism: false,
  },
});
