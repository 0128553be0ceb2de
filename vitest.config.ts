import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.{ts,tsx}"],
    // Most tests wait on subprocesses, so one worker more than there are cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
    // No test mocks a module, so files can share a worker and load GitHub's schema once.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
