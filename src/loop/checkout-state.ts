import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { type Git, splitNul } from "../git/run-git.ts";
import { type DirtySnapshot, fingerprint, generatedFolder, readStatus } from "../workspace/changes.ts";
import { reasonFromName } from "../workspace/salvage.ts";
import type { Checkout } from "./core/task.ts";

/** The state of a checkout: its commit, and a fingerprint of each file that differs from it. */
export interface CheckoutState {
  head: string | null;
  dirty: DirtySnapshot;
  /** The untracked paths that are logs, build output and the like. */
  litter: Set<string>;
}

const MOST_FILES = 50_000;

export async function readCheckoutState({ git, tree }: Checkout): Promise<CheckoutState> {
  if (!git) return { head: null, dirty: readFolder(tree), litter: new Set() };
  const { head, changes } = await readStatus(git);
  return {
    head,
    dirty: Object.fromEntries(changes.map((change) => [change.path, fingerprint(tree, change)])),
    litter: new Set(changes.flatMap(({ path, isNew }) => (isNew && isLitter(path) ? path : []))),
  };
}

/** The uncommitted files that were written, removed or put back between two surveys. */
export function listTouched(before: CheckoutState, after: CheckoutState): string[] {
  const paths = new Set([...Object.keys(before.dirty), ...Object.keys(after.dirty)]);
  return [...paths].filter((path) => before.dirty[path] !== after.dirty[path]);
}

/** The files that differ between the commits of two surveys. */
export async function listCommitted(git: Git | null, before: CheckoutState, after: CheckoutState): Promise<string[]> {
  if (!git || !after.head || before.head === after.head) return [];
  const [command, from] = before.head ? ["diff-tree", [before.head]] : ["ls-tree", []];
  return splitNul((await git([command, "-r", "-z", "--name-only", ...from, after.head])).stdout);
}

function isLitter(path: string): boolean {
  return generatedFolder(path) !== null || reasonFromName(path) !== null;
}

/** Outside a repository, sizes and times stand in for git. */
function readFolder(tree: string): DirtySnapshot {
  const files: [string, string][] = [];
  const folders = [tree];
  for (const folder of folders) {
    if (files.length + folders.length > MOST_FILES) break;
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (isLitter(relative(tree, path)) || (entry.isDirectory() && entry.name.startsWith("."))) continue;
        if (entry.isDirectory()) folders.push(path);
        const stats = entry.isFile() ? statSync(path, { throwIfNoEntry: false }) : undefined;
        if (stats) files.push([relative(tree, path), `${stats.size}:${stats.mtimeMs}`]);
      }
    } catch {
      // A folder that cannot be read shows no progress.
    }
  }
  return Object.fromEntries(files);
}
