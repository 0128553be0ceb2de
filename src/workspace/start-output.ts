// What `start` puts into the checkout, such as a database's files, is not the agent's work.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { splitNul } from "../git/run-git.ts";
import type { Workspace } from "./record.ts";
import { EXCLUDE, workspaceGit } from "./repository.ts";
import { readRegularFile, replaceFile, statInside } from "./untrusted-files.ts";
import { ignorePattern, markReady } from "./workspace.ts";

const LONGEST_EXCLUDE_BYTES = 1024 * 1024;
/** A new folder with this many files of its own is taken for a service's. */
const MANY_FILES = 3;

/** Call before `start`. Call the function that it returns after `start`, and before the agent does anything. */
export async function watchStartOutput(workspace: Workspace): Promise<() => Promise<void>> {
  const { tree, repository } = workspace;
  const git = workspaceGit(workspace, workspace.signal);
  const listUntracked = async (): Promise<string[]> =>
    splitNul((await git(["ls-files", "-z", "--others", "--exclude-standard", "--directory"])).stdout);
  const before = new Set(await listUntracked());
  return async () => {
    const added = (await listUntracked()).filter((path) => !before.has(path));
    const output = added.flatMap((path) => listOutput(tree, path.replace(/\/$/, "")));
    const rules = output.map((path) => `${ignorePattern(path)}\n`);
    const earlier = readRegularFile(repository, EXCLUDE, LONGEST_EXCLUDE_BYTES) ?? "";
    replaceFile(repository, EXCLUDE, `${earlier}\n${rules.join("")}`);
    // For the tracked files that it changed, such as a schema.
    await markReady(workspace);
  };
}

/**
 * The paths to ignore at or below a new one. A service's folder is ignored whole, since it goes on writing there. The
 * folders above it are not, since the agent may add files of its own: `db/data` must not hide `db/migrations`.
 */
function listOutput(tree: string, path: string): string[] {
  if (!statInside(tree, path)?.isDirectory()) return [path];
  const entries = readdirSync(join(tree, path), { withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory());
  if (entries.length === 0 || files.length >= MANY_FILES) return [path];
  return entries.flatMap(({ name }) => listOutput(tree, `${path}/${name}`));
}
