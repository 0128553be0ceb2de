import { join } from "node:path";
import { pathsFor } from "../config/paths.ts";
import type { Environment } from "../process/program.ts";

export type LoopFolders = Record<"root" | "history" | "logs" | "locks" | "worktrees" | "caches", string>;

/** Where loops keep things: `~/.ralph`. */
export function loopFolders(env: Environment): LoopFolders {
  const root = join(pathsFor(env).home, ".ralph");
  return {
    root,
    history: join(root, "history"),
    logs: join(root, "logs"),
    locks: join(root, "locks"),
    worktrees: join(root, "worktrees"),
    caches: join(root, "caches"),
  };
}
