// What the owner force-pushes off the base, such as a file of data, is still in every branch that was made before.

import type { Identity } from "../git/installation.ts";
import { splitLines } from "../git/run-git.ts";
import { joinMessages, listCommits } from "./history.ts";
import { commitTree, mergeTrees } from "./merge.ts";
import { listRemote, type Mirror } from "./mirror.ts";
import { REBUILD_MESSAGE } from "./plan-message.ts";

/** A branch of the remote, and a commit that it is or was at. */
export interface Tip {
  name: string;
  sha: string;
}

interface RemovalQuery {
  head: string;
  /** As it is now. */
  base: Tip;
  /** Where the base was before, apart from what the mirror remembers of its own fetches. */
  formerTips: readonly Tip[];
}

/** The commits in `head` that the base once had and no longer has, newest first. */
export async function listRemovedCommits(mirror: Mirror, { head, base, formerTips }: RemovalQuery): Promise<string[]> {
  const tips = [...formerTips, ...(await listFetchedTips(mirror))];
  const own = await listBeyond(mirror, [head], base.sha);
  const heldOf = async (isWanted: (name: string) => boolean): Promise<string[]> => {
    const shas = tips.filter(({ name, sha }) => isWanted(name) && sha !== base.sha).map(({ sha }) => sha);
    const removed = new Set(shas.length > 0 ? await listBeyond(mirror, shas, base.sha) : []);
    return own.filter((sha) => removed.has(sha));
  };
  if ((await heldOf(() => true)).length === 0) return [];
  // A name that is gone was the base's own, before a rename. One that still exists is another branch, which keeps its commits.
  const existing = await listRemote(mirror, ["--heads", "origin"]);
  const refs = new Set(splitLines(existing).map((line) => line.split("\t")[1]));
  return heldOf((name) => name === base.name || !refs.has(`refs/heads/${name}`));
}

/**
 * Our own changes as one commit on the base as it is now, and on `builtOn` if part of the branch is pushed. `removed` is
 * what `listRemovedCommits` found in `head`. Null if those changes depend on what was removed.
 */
export async function rebuildWithout(
  mirror: Mirror,
  removed: readonly string[],
  { head, builtOn, base, identity }: { head: string; builtOn: string | null; base: string; identity: Identity },
): Promise<string | null> {
  // A throwaway commit that has the base's files and descends from the removed commits, as if it had reverted them.
  const parents = [base, ...(await listNewest(mirror, removed))];
  const reverted = await commitTree(mirror, { tree: base, parents, message: "Revert", identity });
  const merge = await mergeTrees(mirror, reverted, head);
  if (merge.kind === "conflict") return null;
  const commits = await listCommits(mirror, { head, not: [reverted, ...(builtOn ? [builtOn] : [])] });
  const message = joinMessages(commits) || REBUILD_MESSAGE;
  return commitTree(mirror, { tree: merge.tree, parents: builtOn ? [builtOn, base] : [base], message, identity });
}

/** Every tip at which a fetch has found a branch other than ralph's. git's reflog keeps them, also when the database is lost. */
async function listFetchedTips(mirror: Mirror): Promise<Tip[]> {
  const args = ["log", "--walk-reflogs", "--format=%H %gD", "--exclude=origin/ralph/*", "--remotes=origin"];
  return splitLines((await mirror.git(args)).stdout).flatMap((line) => {
    const [, sha, name] = /^(\w+) (?:refs\/remotes\/)?origin\/(.+)@\{\d+\}$/.exec(line) ?? [];
    return sha && name ? { name, sha } : [];
  });
}

/** The commits in any of `tips` that `base` lacks. A tip that the mirror does not have is in no branch here. */
async function listBeyond(mirror: Mirror, tips: readonly string[], base: string): Promise<string[]> {
  const input = [...new Set(tips), `^${base}`].map((revision) => `${revision}\n`).join("");
  return splitLines((await mirror.git(["rev-list", "--topo-order", "--ignore-missing", "--stdin"], { input })).stdout);
}

/** Those of `commits` that are no parent of another. */
async function listNewest(mirror: Mirror, commits: readonly string[]): Promise<string[]> {
  const input = commits.map((sha) => `${sha}\n`).join("");
  const { stdout } = await mirror.git(["log", "--no-walk", "--format=%P", "--stdin"], { input });
  const parents = new Set(stdout.split(/\s/));
  return commits.filter((sha) => !parents.has(sha));
}
