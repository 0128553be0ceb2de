import { rmSync } from "node:fs";
import { join } from "node:path";
import { configVariables, isolatedEnvironment, QUIET_SETTINGS } from "../git/environment.ts";
import { gitRunner, splitNul } from "../git/run-git.ts";
import type { Environment } from "../system/program.ts";
import { generatedFolder } from "./changes.ts";
import { CACHE_LAYER, REGISTRATION, TREE } from "./repository.ts";
import { LARGEST_SALVAGED_BYTES } from "./salvage.ts";
import { removeFolder, statInside } from "./untrusted-files.ts";

/**
 * Deletes the new files of a workspace that salvage would never commit: ignored ones, build output and very large ones.
 * It is for a full disk, so it writes nothing. No step may be running in the workspace at `dir`.
 */
export async function discardOutput(dir: string, mirrorDir: string, env: Environment): Promise<void> {
  const [tree, index] = [join(dir, TREE), `repo.git/${REGISTRATION}/index`];
  await removeFolder(join(dir, CACHE_LAYER));
  // Without an index, tracked files would look new.
  if (!statInside(dir, TREE)?.isDirectory() || !statInside(dir, index)?.isFile()) return;
  // Opening a sandbox takes space. So git runs unconfined, and gets the mirror's config in place of the agent's.
  const folders = { GIT_DIR: mirrorDir, GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(dir, index) };
  const variables = { ...isolatedEnvironment(env), ...configVariables(QUIET_SETTINGS), ...folders };
  const git = gitRunner((args) => ({ command: "git", args, cwd: tree, env: variables }));
  const list = async (...flags: string[]): Promise<string[]> =>
    splitNul((await git(["ls-files", "-z", ...flags], { timeoutMs: 120_000 })).stdout);
  const trackedFolders = new Set((await list("--cached")).map(generatedFolder));
  const isOutput = (path: string): boolean => {
    const folder = generatedFolder(path);
    if (folder !== null && !trackedFolders.has(folder)) return true;
    return (statInside(tree, path)?.size ?? 0) > LARGEST_SALVAGED_BYTES;
  };
  const ignored = await list("--others", "--ignored", "--exclude-standard");
  const untracked = await list("--others", "--exclude-standard");
  for (const path of [...ignored, ...untracked.filter(isOutput)]) {
    const stats = statInside(tree, path);
    if (stats?.isDirectory()) await removeFolder(join(tree, path));
    else if (stats) removeIfAllowed(join(tree, path));
  }
}

function removeIfAllowed(file: string): void {
  try {
    rmSync(file);
  } catch {
    // A file in a read-only folder goes with the workspace.
  }
}
