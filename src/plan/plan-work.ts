import { formatTime } from "../config/wall-clock.ts";
import type { Hold, Reason } from "../model/hold.ts";
import type { Backoff, Job, Stage } from "../model/job.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import {
  type Candidate,
  holdOf,
  isChore,
  isReason,
  issueOf,
  type Plan,
  purposeOf,
  type Task,
  type Work,
} from "../model/task.ts";
import { parkingPost } from "../posts/post.ts";
import { isWaiting } from "../system/clock.ts";
import { safeInline } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { choiceHold, planSettings, planTaskChoices } from "./plan-choices.ts";
import { type DependencyCheck, planDependencies } from "./plan-dependencies.ts";
import { planIssue } from "./plan-issue.ts";
import { listMergedEarly, lostLowerHold } from "./plan-lowers.ts";
import { partsHold, planSplitParent } from "./plan-parent.ts";
import { refusalHold } from "./plan-refusals.ts";
import { planRevision } from "./plan-revision.ts";
import { planStacking } from "./plan-stacking.ts";
import type { PlanPolicy } from "./plan-window.ts";

/** Every candidate lands in `queue` or in `holds`, so nothing is skipped without a reason. */
export function planWork(snapshot: Snapshot, policy: PlanPolicy): Plan {
  const queue: Task[] = [];
  const holds: Hold[] = snapshot.troubles.map((trouble) => ({ ...trouble, number: null, title: "", url: null }));
  const checkDependencies = planDependencies(snapshot.awaited);
  for (const repo of snapshot.repos) {
    for (const [candidate, wanted] of withProbes(
      repo,
      [...candidatesOf(repo, snapshot, policy)],
      snapshot.now,
      policy,
    )) {
      const verdict = withDependencies(wanted, repo, checkDependencies, snapshot.now);
      if (isReason(verdict)) {
        holds.push(holdOf(candidate, verdict));
        continue;
      }
      const choices = planTaskChoices(verdict, repo);
      const task = { ...candidate, ...verdict, choices, settings: planSettings(repo, choices) };
      const reason = holdFor(task, snapshot, policy);
      if (reason) holds.push(holdOf(candidate, reason));
      else queue.push(task);
    }
  }
  return { queue: byPriority(queue), holds };
}

/** An issue with an unfinished job has that job as its only candidate. */
function* candidatesOf(
  repo: RepoSnapshot,
  { now, awaited }: Snapshot,
  policy: PlanPolicy,
): Generator<[Candidate, Work | Reason]> {
  const busy = new Set(repo.openJobs.map((job) => job.spec.issue));
  yield* repo.openJobs.map((job) => resuming(job, repo));
  for (const { number, error } of repo.unreadable.filter(({ issue }) => !busy.has(issue))) {
    yield [
      { repo, number, title: "", url: `${repo.url}/issues/${number}` },
      { reason: "unreadable", detail: `It could not be read, and ralph will ask again. ${safeInline(error)}` },
    ];
  }
  for (const pull of repo.pulls.filter(({ issue }) => !busy.has(issue))) {
    const candidate = { repo, number: pull.number, title: pull.title, url: pull.url };
    for (const verdict of planRevision(pull, repo, now, policy)) yield [candidate, verdict];
  }
  for (const { upper, lowers } of listMergedEarly(repo)) {
    yield [
      { repo, number: upper.number, title: upper.title, url: upper.url },
      { kind: "contained", upper, lowers },
    ];
  }
  // What an issue calls for depends on its pull request.
  for (const { issue } of repo.unreadable) busy.add(issue);
  for (const issue of repo.issues.filter(({ number }) => !busy.has(number))) {
    const verdict = planSplitParent(issue, repo, awaited) ?? planIssue(issue, repo, now);
    if (verdict) yield [{ repo, number: issue.number, title: issue.title, url: issue.url }, verdict];
  }
}

/** An issue waits for its open dependencies, unless it can be built on their pull requests. */
function withDependencies(
  verdict: Work | Reason,
  repo: RepoSnapshot,
  check: DependencyCheck,
  now: number,
): Work | Reason {
  if (isReason(verdict) || verdict.kind !== "implement") return verdict;
  const { issue } = verdict;
  const pull = repo.pulls.find((it) => it.issue === issue.number);
  const broken = pull && lostLowerHold(pull, repo);
  if (broken) {
    // Closing a pull request takes a `ready` from after the comment that said so. A reply or an older label is no such order.
    const readyAt = issue.events.find(({ id }) => id === verdict.trigger)?.at ?? 0;
    return readyAt >= (parkingPost(pull, repo.viewer)?.post.createdAt ?? 1) ? { kind: "replace", issue, pull } : broken;
  }
  const open = check(issue, repo);
  const buildsOn = isReason(open) ? open : planStacking(issue, open, repo, now);
  if (isReason(buildsOn)) return buildsOn;
  return buildsOn.length > 0 ? { ...verdict, buildsOn } : verdict;
}

function resuming(job: Job, repo: RepoSnapshot): [Candidate, Work] {
  const { number, url } =
    job.spec.kind === "revise" && job.branch.pull ? job.branch.pull : { number: job.spec.issue, url: job.spec.url };
  return [
    { repo, number, title: job.spec.title, url },
    { kind: "resume", job },
  ];
}

/** Adds the refused pushes that are due for another try, unless their issue has other work. */
function withProbes(
  repo: RepoSnapshot,
  candidates: [Candidate, Work | Reason][],
  now: number,
  policy: PlanPolicy,
): [Candidate, Work | Reason][] {
  const busy = new Set(candidates.flatMap(([, verdict]) => (isReason(verdict) ? [] : issueOf(verdict))));
  const due = repo.probes.filter((job) => !busy.has(job.spec.issue) && !isInForce(job.backoff, now, policy));
  return [...candidates, ...due.map((job) => resuming({ ...job, backoff: null }, repo))];
}

function isInForce(backoff: Backoff | null | undefined, now: number, policy: PlanPolicy): backoff is Backoff {
  if (!backoff) return false;
  return isWaiting(backoff.until, backoff.until - backoff.at, now) && backoff.at >= (policy.skipWaitsBefore ?? 0);
}

function holdFor(work: Task, { now, awaited }: Snapshot, policy: PlanPolicy): Reason | null {
  const { repo, choices } = work;
  const waiting = (backoff: Backoff | null | undefined, reason: "repo-failing" | "job-failing"): Reason | null =>
    isInForce(backoff, now, policy) ? { reason, detail: `${backoff.detail} ${nextTry(backoff, policy)}` } : null;
  const issueHold = waiting(repo.issueBackoffs.get(issueOf(work)), "job-failing");
  const repoHold = waiting(repo.backoff, "repo-failing") ?? (purposeOf(work) && refusalHold(issueOf(work), repo));
  if (isChore(work)) return repoHold ?? issueHold;
  switch (work.kind) {
    case "resume":
      return (
        (isBoundToPush(work.job.stage) ? mergingHold(work, repo) : null) ??
        waiting(work.job.backoff, "job-failing") ??
        issueHold ??
        (needsFirstSession(work.job) && !choices.now ? windowHold(false, policy) : null)
      );
    case "revise":
      if (work.pull.holdsRemovedCommits) return repoHold ?? issueHold;
      if (work.feedback.conflict?.isGitOnly) return mergingHold(work, repo) ?? repoHold ?? issueHold;
      return (
        choiceHold(work.pull, repo, now) ??
        mergingHold(work, repo) ??
        repoHold ??
        issueHold ??
        (choices.now ? null : windowHold(false, policy))
      );
    case "implement":
      return (
        partsHold(work.issue, repo, awaited) ??
        mergingHold(work, repo) ??
        repoHold ??
        issueHold ??
        (work.release || choices.plan ? null : backPressureHold(work, repo)) ??
        (choices.now ? null : windowHold(work.release === null, policy))
      );
  }
}

/** A merge by git alone starts at any hour. If `verify` then fails, the repair is the first session of its job. */
function needsFirstSession({ stage, sessions }: Job): boolean {
  return stage.kind === "attempt" && stage.role.kind === "repair" && sessions.length === 0;
}

function isBoundToPush(stage: Stage): boolean {
  return stage.kind === "attempt" || (stage.kind === "push" && stage.push);
}

function nextTry({ until }: Backoff, { schedule }: PlanPolicy): string {
  return `The next try is at ${formatTime(until, schedule.timezone)}, or with \`ralph run --now\`.`;
}

/**
 * Holds a pull request that is on its way to being merged. GitHub refuses a push to one in a merge queue.
 * ralph pushes with the owner's rights, so its push would not disarm auto-merge, and could be merged unseen.
 */
function mergingHold(work: Work, repo: RepoSnapshot): Reason | null {
  const queued = repo.pulls.find((pull) => pull.isInMergeQueue && pull.issue === issueOf(work));
  if (queued) {
    return {
      reason: "merge-queue",
      detail: `${repo.name}#${queued.number} is in the merge queue. ralph goes on if it leaves the queue unmerged.`,
    };
  }
  const armed = repo.pulls.find((pull) => pull.autoMerge && pull.issue === issueOf(work));
  if (!armed) return null;
  return {
    reason: "auto-merge",
    detail: `Auto-merge is on for ${repo.name}#${armed.number}, so a push could be merged unreviewed. Turn it off to let ralph go on.`,
  };
}

function backPressureHold(work: Work, { config, pulls }: RepoSnapshot): Reason | null {
  const cap = config.review.max_open_prs;
  if (cap === 0 || pulls.length < cap || pulls.some((pull) => pull.issue === issueOf(work))) return null;
  return {
    reason: "max-open-prs",
    detail: `The repo is at its cap of ${count(cap, "open ralph PR")} (\`review.max_open_prs\`). Merge or close one.`,
  };
}

function windowHold(isNew: boolean, { window, schedule }: PlanPolicy): Reason | null {
  if (!window || (!isNew && schedule.feedback === "anytime")) return null;
  const detail =
    window.opensAt === null
      ? "The window never opens. Start it with `ralph run --now`."
      : `Waits for the window, which opens ${formatTime(window.opensAt, schedule.timezone)}.`;
  return { reason: "window", detail };
}

/** Unfinished jobs, then feedback, then answers, then new issues that a label puts first, then the other new issues: oldest first, but the interrupted at the very back. */
function byPriority(queue: Task[]): Task[] {
  const ranked = queue.map((task) => {
    const interruptedAt =
      task.kind === "resume" || isChore(task) ? 0 : (task.repo.interruptedAt.get(issueOf(task)) ?? 0);
    return { task, interruptedAt, ...rankOf(task) };
  });
  ranked.sort(
    (a, b) =>
      a.interruptedAt - b.interruptedAt || a.group - b.group || a.since - b.since || a.task.number - b.task.number,
  );
  return ranked.map(({ task }) => task);
}

function rankOf(work: Task): { group: number; since: number } {
  switch (work.kind) {
    case "resume":
      return { group: 0, since: work.job.startedAt };
    case "relabel":
    case "split":
    case "end-split":
    case "replace":
      return { group: 0, since: work.issue.createdAt };
    case "contained":
      return { group: 0, since: 0 };
    case "unpark":
      return { group: 0, since: work.pull.createdAt };
    case "revise":
      // The owner may be waiting to merge the next of a chain.
      if (work.feedback.conflict?.isGitOnly) return { group: 0, since: work.pull.createdAt };
      return { group: work.feedback.fromOwner ? 1 : 2, since: work.pull.createdAt };
    case "implement":
      return { group: work.release ? 3 : work.choices.first ? 4 : 5, since: work.issue.createdAt };
  }
}
