// Whether an issue may start on the unmerged pull requests of the issues that it waits for.

import { sameName } from "../config/repo-name.ts";
import type { IssueOrPull } from "../github/references.ts";
import { isOwnersBranch } from "../model/branch-names.ts";
import type { Reason } from "../model/hold.ts";
import { hasLabel } from "../model/labels.ts";
import type { IssueView, PullView, RepoSnapshot } from "../model/snapshot.ts";
import { isReason } from "../model/task.ts";
import { isPartial, parseFacts } from "../posts/facts.ts";
import { inlineCode } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { planComments } from "./plan-comments.ts";
import { nameOf } from "./plan-dependencies.ts";
import { planIssue } from "./plan-issue.ts";
import { containedHold, hasChangedLowers, listOpenLowers } from "./plan-lowers.ts";

/** The pull requests to build on, the lowest first, or why the issue waits for its `open` dependencies. */
export function planStacking(
  issue: IssueView,
  open: readonly IssueOrPull[],
  repo: RepoSnapshot,
  now: number,
): PullView[] | Reason {
  if (open.length === 0) return [];
  const waiting = (why = ""): Reason => ({
    reason: "dependency-open",
    detail: `Waits for ${[...new Set(open.map((dependency) => nameOf(dependency, repo)))].join(", ")}. ${why}`.trim(),
  });
  const direct = open.flatMap((dependency) => pullOf(dependency, repo) ?? []);
  if (direct.length < open.length) return waiting();
  // A pull request that is open already keeps what it builds on, and gains nothing more.
  const own = repo.pulls.find((pull) => pull.issue === issue.number);
  if (own) return direct.every((pull) => listOpenLowers(own, repo).includes(pull)) ? [] : waiting();
  const { stack } = repo.config;
  if (stack === 0) return waiting();
  const all = new Set(direct.flatMap((pull) => [...listOpenLowers(pull, repo), pull]));
  const below = [...all].sort((a, b) => a.number - b.number);
  if (below.length > stack)
    return waiting(`It would be built on ${count(below.length, "unmerged pull request")}, and \`stack\` is ${stack}.`);
  for (const pull of below) {
    const obstacle = describeObstacle(pull, repo.config.base ?? below[0]?.base ?? "", repo, now);
    if (obstacle) return waiting(`ralph does not build on ${repo.name}#${pull.number}, which ${obstacle}.`);
  }
  return below;
}

/** An issue may wait for another issue, or for a pull request itself. */
function pullOf({ repo, number }: IssueOrPull, { name, pulls }: RepoSnapshot): PullView | undefined {
  return sameName(repo, name) ? pulls.find((pull) => pull.issue === number || pull.number === number) : undefined;
}

/** The rest of a sentence that starts with the pull request. Null if it is finished and verified. */
function describeObstacle(pull: PullView, base: string, repo: RepoSnapshot, now: number): string | null {
  const { labels, config, issues, openJobs } = repo;
  const issue = issues.find(({ number }) => number === pull.issue);
  const verdict = issue && planIssue(issue, repo, now);
  const isToBeRedone = verdict && !isReason(verdict) && verdict.kind === "implement";
  const obstacles = [
    hasLabel(pull, labels.needs_decision) && "waits for your answer",
    planComments(pull, repo).isNew && "has feedback pending",
    (isToBeRedone || openJobs.some(({ spec }) => spec.issue === pull.issue)) && "ralph is still to work on",
    isPartial(pull.body, pull.issue) && "does only part of its issue",
    isRed(pull) && "has red CI",
    containedHold(pull, repo) && "is in the base already, and can be closed with its issue",
    (hasLabel(pull, labels.needs_attention) || pull.holdsRemovedCommits) && "needs your attention",
    issue && hasLabel(issue, labels.needs_decision) && "has a question pending on its issue",
    parseFacts(pull.body)?.verified !== pull.head &&
      (config.verify ? "is not verified" : "is not verified, since the repo has no `verify`"),
    pull.mergeable === "CONFLICTING" && "conflicts with the base",
    hasChangedLowers(pull, repo) && "is behind those below it",
    (pull.base !== base || !isOwnersBranch(base)) && `goes into ${inlineCode(pull.base)}`,
  ];
  return obstacles.find((it) => typeof it === "string") ?? null;
}

export function isRed({ ci, checks }: PullView): boolean {
  if (ci.kind === "summary-only") return checks === "FAILURE" || checks === "ERROR";
  return ["failed", "failed-waiting", "base-fails", "base-mended"].includes(ci.kind);
}
