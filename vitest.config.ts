import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.{ts,tsx}"],
    // Most tests wait on subprocesses, so twice as many workers as cores keep them all busy.
    maxWorkers: availableParallelism() * 2,
    // No test mocks a module, so files can share a worker and load GitHub's schema once.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
