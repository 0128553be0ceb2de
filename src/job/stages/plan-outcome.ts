import type { Report } from "../../agent/api/report.ts";
import type { SessionResult } from "../../agent/api/session.ts";
import { type Job, type JobSpec, reportOf, type Spent, spentOf, withBranch, withFeedback } from "../../model/job.ts";
import { stopped, type WorkOutcome } from "../../model/outcome.ts";
import { planParts } from "../../model/proposal.ts";

export function budgetLeftOf(job: Job): Spent {
  const { timeoutMs, budgetUsd } = job.spec.settings;
  const spent = spentOf(job);
  return { ms: timeoutMs - spent.ms, usd: budgetUsd - spent.usd };
}

/** The outcome for a job that cannot afford another session, or null if it can. */
export function outOfBudgetOutcome(job: Job): WorkOutcome | null {
  const { ms, usd } = budgetLeftOf(job);
  if (ms <= 0) return stopped("timeout");
  return usd < 0.01 ? stopped("budget") : null;
}

/** What a session claims. The facts can still overrule `finished`. */
export function planOutcome(spec: JobSpec, { ending, finalText }: SessionResult, report: Report | null): WorkOutcome {
  switch (ending.kind) {
    case "completed":
      return report ? outcomeOfReport(spec, report) : stopped("no-report", finalText);
    case "budget":
    case "timeout":
    case "idle":
      return stopped(ending.kind);
    case "limit":
      return stopped(ending.limit, ending.message);
    case "crashed":
      return stopped("crash", ending.message);
    case "not-started":
      return { kind: "not-started", detail: ending.message };
    case "account":
      return { kind: "interrupted", cause: ending.cause };
    case "interrupted":
      return { kind: "interrupted", cause: "shutdown" };
  }
}

function outcomeOfReport({ kind, isPlanOnly, maySplit }: JobSpec, report: Report): WorkOutcome {
  if (isPlanOnly && (report.outcome === "done" || report.outcome === "question")) {
    const { question = "Go ahead with this plan?", recommendation = null } = report;
    return { kind: "asked", question, recommendation, proposal: { kind: "plan" } };
  }
  switch (report.outcome) {
    case "split":
      return maySplit ? outcomeOfSplit(report) : stopped("bad-split", "This issue is not to be split.");
    case "done":
      return { kind: "finished" };
    case "question":
      return {
        kind: "asked",
        question: report.question ?? report.summary,
        recommendation: report.recommendation ?? null,
      };
    case "no_change":
      // On a pull request, an answer alone is a good ending.
      return kind === "revise" ? { kind: "finished" } : stopped("no-change");
    case "blocked":
      return stopped("blocked");
  }
}

function outcomeOfSplit({ issues = [] }: Report): WorkOutcome {
  const proposal = planParts(issues);
  if (proposal.kind === "unusable") return stopped("bad-split", proposal.why);
  const question = `Split this into ${proposal.parts.length} issues?`;
  return { kind: "asked", question, recommendation: null, proposal };
}

export interface GitFacts {
  /** The branch has commits that the base lacks. */
  hasCommits: boolean;
  /** And they add up to a difference. */
  differs: boolean;
  containsBase: boolean;
}

/** Git has the last word on a claim of success. */
export function planByFacts(job: Job, claimed: WorkOutcome, facts: GitFacts): WorkOutcome {
  // There may be nothing to change because `verify` failed by chance. It is run again.
  const findsNoFault = claimed.kind === "stopped" && claimed.cause === "no-change" && job.branch.pullLacksPass;
  if (findsNoFault && !job.spec.feedback && facts.differs) return { kind: "finished" };
  if (claimed.kind !== "finished") return claimed;
  if (!job.spec.feedback) return facts.differs ? claimed : stopped("no-commits");
  if (job.spec.feedback.conflict && !facts.containsBase) return stopped("conflict");
  const onlyCi = job.spec.feedback.failures.length > 0 && job.spec.feedback.items.length === 0;
  if (!onlyCi || job.branch.head !== job.branch.startTip) return claimed;
  return stopped(reportOf(job)?.outcome === "no_change" ? "no-change" : "no-commits");
}

/** An issue's unfinished work is pushed, to be resumed. A pull request, which may be merged at any time, gets none. */
export function shouldPush(job: Job, outcome: WorkOutcome, { hasCommits }: GitFacts): boolean {
  if (outcome.kind === "withheld" || !hasCommits) return false;
  if (job.spec.kind === "implement") return true;
  return job.branch.head !== job.branch.startTip && (outcome.kind === "finished" || outcome.kind === "asked");
}

/**
 * The job at `check`, after a session in which the agent itself committed nothing. `start` is the commit that the session
 * began at, and the head is that or ralph's commit of the files it left.
 */
export function planWithoutCommits(job: Job, start: string, claimed: WorkOutcome): Job {
  const { feedback } = job.spec;
  const { head, builtOn, resumesFailure } = job.branch;
  const checked = (next: Job, outcome = claimed): Job => ({ ...next, stage: { kind: "check", outcome } });
  if (claimed.kind !== "finished") return checked(job);
  // Files lying about are no pull request, and may be what a hook refused.
  if (!feedback) return checked(job, start === job.branch.start && head !== start ? stopped("uncommitted") : claimed);
  if (reportOf(job)?.outcome !== "no_change" || feedback.conflict) return checked(job);
  // An answer alone pushes nothing: no scratch file, and none of the work of a revision that failed.
  const answered = withBranch(job, { head: start, salvaged: [] });
  if (!resumesFailure || !builtOn || start === builtOn) return checked(answered);
  const stillOpen = feedback.items.filter(({ isNew }) => !isNew).flatMap(({ comments }) => comments);
  const items = feedback.items.filter(({ isNew }) => isNew);
  const shelving = withBranch(answered, { head: builtOn, shelved: { head: start, builtOn } });
  return checked(withFeedback(shelving, { ...feedback, items, stillOpen }));
}
