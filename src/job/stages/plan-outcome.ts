import type { Report } from "../../agent/api/report.ts";
import type { SessionResult } from "../../agent/claude/parse-result.ts";
import type { AgentConfig } from "../../config/config.ts";
import type { Job, Outcome, Spent, StopCause } from "../../model/job.ts";

export function stopped(cause: StopCause, detail = ""): Outcome {
  return { kind: "stopped", cause, detail };
}

export function remainingOf({ spent }: Job, { timeout, budget_usd }: AgentConfig): Spent {
  return { ms: timeout - spent.ms, usd: budget_usd - spent.usd };
}

/** The outcome for a job that cannot afford another attempt, or null if it can. */
export function exhaustion(job: Job, agent: AgentConfig): Outcome | null {
  const { ms, usd } = remainingOf(job, agent);
  if (ms <= 0) return stopped("timeout");
  return usd < 0.01 ? stopped("budget") : null;
}

/** What a session claims. The facts can still overrule `finished`. */
export function planOutcome(kind: Job["kind"], { ending, finalText }: SessionResult, report: Report | null): Outcome {
  switch (ending.kind) {
    case "completed":
      return report ? outcomeOfReport(kind, report) : stopped("no-report", finalText);
    case "budget":
    case "timeout":
    case "idle":
      return stopped(ending.kind);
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

function outcomeOfReport(kind: Job["kind"], report: Report): Outcome {
  switch (report.outcome) {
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

export interface GitFacts {
  /** The branch has commits that the base lacks. */
  hasCommits: boolean;
  /** And they add up to a difference. */
  differs: boolean;
  containsBase: boolean;
}

/** Git has the last word on a claim of success. */
export function planByFacts(job: Job, claimed: Outcome, facts: GitFacts): Outcome {
  if (claimed.kind !== "finished") return claimed;
  if (!job.feedback) return facts.differs ? claimed : stopped("no-commits");
  if (job.feedback.conflict && !facts.containsBase) return stopped("conflict");
  const onlyCi = job.feedback.failures.length > 0 && job.feedback.items.length === 0;
  if (!onlyCi || job.head !== job.startTip) return claimed;
  return stopped(job.report?.outcome === "no_change" ? "no-change" : "no-commits");
}

/** An issue's unfinished work is pushed, to be resumed. A pull request, which may be merged at any time, gets none. */
export function shouldPush(job: Job, outcome: Outcome, { hasCommits }: GitFacts): boolean {
  if (outcome.kind === "withheld" || !hasCommits) return false;
  if (job.kind === "implement") return true;
  return job.head !== job.startTip && (outcome.kind === "finished" || outcome.kind === "asked");
}

/**
 * For an attempt in which the agent itself committed nothing. `start` is the commit that it began at, and `job.head`
 * is that or ralph's commit of the files it left.
 */
export function planWithoutCommits(job: Job, start: string, claimed: Outcome): { job: Job; outcome: Outcome } {
  const { feedback, builtOn, report } = job;
  if (claimed.kind !== "finished") return { job, outcome: claimed };
  // Files lying about are no pull request, and may be what a hook refused.
  if (!feedback)
    return { job, outcome: start === job.base.sha && job.head !== start ? stopped("uncommitted") : claimed };
  if (report?.outcome !== "no_change" || feedback.conflict) return { job, outcome: claimed };
  // An answer alone pushes nothing: no scratch file, and none of the work of a revision that failed.
  const answered: Job = { ...job, head: start, salvaged: [] };
  if (!job.resumesFailure || !builtOn || start === builtOn) return { job: answered, outcome: claimed };
  const waiting = feedback.items.filter(({ isNew }) => !isNew).flatMap(({ comments }) => comments);
  const items = feedback.items.filter(({ isNew }) => isNew);
  return {
    job: {
      ...answered,
      head: builtOn,
      shelved: { head: start, builtOn },
      feedback: { ...feedback, items, stillOpen: waiting },
    },
    outcome: claimed,
  };
}
