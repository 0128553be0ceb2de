import type { PullActivity, PullCommit } from "../../github/pull-activity.ts";

/** A merge commit alone is no revision: it follows the base, and says nothing against the pull request. */
function isChange({ parents }: PullCommit): boolean {
  return parents.length < 2;
}

/** Whether anyone changed a pull request after it was at `head`. A force-push that replaced `head` counts. */
export function wasRevisedAfter(head: string, commits: readonly PullCommit[]): boolean {
  const bySha = new Map(commits.map((commit) => [commit.sha, commit]));
  if (!bySha.has(head)) return true;
  const history = new Set([head]);
  for (const sha of history) for (const parent of bySha.get(sha)?.parents ?? []) history.add(parent);
  return commits.some((commit) => !history.has(commit.sha) && isChange(commit));
}

/**
 * The same for a pull request of which no head is remembered, counted from its opening. `revisions` are the lines in its
 * body for ralph's own pushes, each of which starts with a short commit id.
 */
export function wasRevisedSinceOpening(
  { createdAt, revisions }: { createdAt: number; revisions: readonly string[] },
  { commits, events }: Omit<PullActivity, "id">,
): boolean {
  const isLater = ({ sha, committedAt }: PullCommit): boolean =>
    committedAt > createdAt || revisions.some((line) => line.startsWith(sha.slice(0, 7)));
  return events.some(({ kind }) => kind === "force-pushed") || commits.filter(isLater).some(isChange);
}
