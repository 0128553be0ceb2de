// The git work under a stack. A stacked branch is its own change on a foundation: the base with the lower pull requests merged in.

import type { Identity } from "../git/installation.ts";
import { splitLines } from "../git/run-git.ts";
import { hasCommit, isAncestor, mergeBase, resolveRevision } from "./history.ts";
import { type Conflict, commitTree, mergeCommits, mergeTrees } from "./merge.ts";
import { fetchRefs, inTurn, type Mirror } from "./mirror.ts";

interface Author {
  message: string;
  identity: Identity;
}

/** Merges the `heads` of the lower pull requests, given the lowest first, and then the base. */
export async function buildFoundation(
  mirror: Mirror,
  { heads, base }: { heads: readonly string[]; base: string },
  author: Author,
): Promise<{ kind: "merged"; sha: string } | Conflict> {
  // From the top, since that one holds the others unless the stack forks.
  const [top = base, ...others] = heads.toReversed();
  let sha = top;
  for (const theirs of [...others, base]) {
    const merge = await mergeCommits(mirror, { ours: sha, theirs, rulesFrom: base, ...author });
    if (merge.kind === "conflict") return merge;
    sha = merge.sha;
  }
  return { kind: "merged", sha };
}

/**
 * A commit with the files of `foundation` that also descends from `former`: the commits that the branch was built on before.
 * Merging it into the branch moves the branch's own change onto the new foundation, as a rebase would, with no force-push.
 *
 * A plain merge is not enough after a squash or a rebase merge. The base then has the lower change under other commit ids,
 * so git would report false conflicts, and bring back files that the branch has deleted.
 */
export async function bridgeTo(
  mirror: Mirror,
  foundation: string,
  former: readonly string[],
  author: Author,
): Promise<string> {
  const parents = [foundation];
  for (const commit of former) {
    const held = await Promise.all(parents.map((parent) => isAncestor(mirror, commit, parent)));
    if (!held.includes(true)) parents.push(commit);
  }
  return parents.length > 1 ? commitTree(mirror, { tree: foundation, parents, ...author }) : foundation;
}

/** Whether a force-push took away a commit of `before`. One that was only rebased is still there, as the same patch. */
export async function hasLostCommits(mirror: Mirror, before: string, after: string, base: string): Promise<boolean> {
  const list = async (...range: string[]): Promise<string[]> =>
    splitLines((await mirror.git(["rev-list", "--no-merges", ...range, "--"])).stdout);
  // Two lists, since leaving out the base would also hide the rebased copies, once those are merged.
  const own = await list(before, `^${base}`);
  return (await list("--cherry-pick", "--left-only", `${before}...${after}`)).some((commit) => own.includes(commit));
}

/** Whether `commit` has none of the change that `head` made on `start`: undoing that change there would alter nothing. */
export async function lacksChange(
  mirror: Mirror,
  commit: string,
  { head, start }: { head: string; start: string },
  identity: Identity,
): Promise<boolean> {
  const fork = await mergeBase(mirror, head, start);
  if (!fork) return false;
  // Throwaway children of `head`, which make it the merge base.
  const child = (tree: string): Promise<string> =>
    commitTree(mirror, { tree, parents: [head], message: "Graft", identity });
  const undone = await mergeTrees(mirror, await child(commit), await child(fork));
  return undone.kind === "clean" && undone.tree === (await resolveRevision(mirror, `${commit}^{tree}`));
}

/** GitHub keeps the last commit of a pull request, also once its branch is deleted. */
export async function ensurePullFetched(
  mirror: Mirror,
  { number, head }: { number: number; head: string },
): Promise<void> {
  if (!(await hasCommit(mirror, head))) await inTurn(mirror, () => fetchRefs(mirror, [`refs/pull/${number}/head`]));
}
