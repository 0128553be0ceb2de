// What a stacked branch merges in to come up to date: the pull requests below it as they are now, and the base.

import { type Branch, type Incoming, mergeMessage, stackOf } from "../../model/branch.ts";
import { keptRef } from "../../model/branch-names.ts";
import type { Job } from "../../model/job.ts";
import { numbersOf, type StackMember, stateOfLower } from "../../model/stack.ts";
import { bridgeTo, buildFoundation, lacksChange } from "../../workspace/foundation.ts";
import { hasCommit, mergeBase } from "../../workspace/history.ts";
import { keepCommit } from "../../workspace/mirror.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

/** `lowers` are those that the branch holds, and those that its spec asks for. Null if they conflict with each other or the base, or if one that the spec asks for has been closed since it was planned. */
export async function buildIncoming(
  job: Job,
  lowers: readonly StackMember[],
  repo: RepoRuntime,
): Promise<Incoming | null> {
  const { mirror, identity } = repo;
  const { branch } = job;
  const isThere = (wanted: number): boolean =>
    lowers.some(({ number, state }) => number === wanted && state !== "CLOSED");
  if (job.spec.buildsOn?.every(isThere) === false) return null;
  const { open, merged } = partitionLowers(job, lowers);
  const author = { message: mergeMessage(branch, open.at(-1)?.branch), identity };
  const foundation = await buildFoundation(
    mirror,
    { heads: open.map(({ head }) => head), base: branch.target.sha },
    author,
  );
  if (foundation.kind === "conflict") return null;
  // The owner may have merged a later commit of a lower pull request into the branch by hand.
  const shared = await Promise.all(merged.map(({ head }) => mergeBase(mirror, branch.head, head)));
  const former = stackOf(branch) ? [branch.diffBase, ...shared.filter((commit) => commit !== null)] : [];
  const sha = await bridgeTo(mirror, foundation.sha, former, author);
  if (sha !== branch.target.sha) await keepCommit(mirror, keptRef(job.spec.issue, `${job.id}-foundation`), sha);
  const below = open.map(({ number, head }) => ({ number, head }));
  const revised = below.filter(({ head }) => !branch.below?.some((held) => held.head === head));
  const reverted = await listReverted(merged, branch, sha, repo);
  return {
    sha,
    stack: below.length > 0 ? { below, from: sha } : null,
    news: { revised: numbersOf(revised), merged: numbersOf(merged), reverted },
  };
}

function partitionLowers(
  { branch, spec }: Job,
  lowers: readonly StackMember[],
): Record<"open" | "merged", StackMember[]> {
  const stack = stackOf(branch);
  const isMerged = ({ number }: StackMember): boolean => {
    const held = stack?.below.find((it) => it.number === number);
    return Boolean(stack && held && stateOfLower(held, stack, lowers) === "merged");
  };
  const wanted = [...numbersOf(stack?.below), ...(spec.buildsOn ?? [])];
  const all = lowers.filter(({ number }) => wanted.includes(number)).sort((a, b) => a.number - b.number);
  return { open: all.filter((it) => it.state === "OPEN" && !isMerged(it)), merged: all.filter(isMerged) };
}

/** The merged pull requests whose change the branch was built on, and which the new foundation no longer has. */
async function listReverted(
  merged: readonly StackMember[],
  { diffBase }: Branch,
  foundation: string,
  { mirror, identity }: RepoRuntime,
): Promise<number[]> {
  const reverted: number[] = [];
  for (const { number, head, stack, baseAtPush } of merged) {
    const change = { head, start: stack?.from ?? baseAtPush };
    const isLackedBy = (commit: string): Promise<boolean> => lacksChange(mirror, commit, change, identity);
    if ((await hasCommit(mirror, change.start)) && (await isLackedBy(foundation)) && !(await isLackedBy(diffBase)))
      reverted.push(number);
  }
  return reverted;
}
