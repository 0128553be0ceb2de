// What a job takes over from the last one on its branch.
import type { Work } from "../plan/plan.ts";
import { addSpent, hasUnpushed, type Job, type Outcome, type Unpushed } from "./job.ts";

function outcomeOf({ stage }: Job): Outcome | null {
  return stage.kind === "ended" ? stage.outcome : null;
}

export function unpushedOf(last: Job): Unpushed | null {
  return last.shelved ?? (hasUnpushed(last) ? { head: last.head, builtOn: last.builtOn } : null);
}

/** A job that was interrupted goes on under the same deadline and budget. Any other starts with a full one. */
export function inheritedSpending(last: Job, next: Job): Pick<Job, "spent" | "spentBefore"> {
  const kind = outcomeOf(last)?.kind;
  if ((kind === "interrupted" || kind === "not-started") && last.trigger === next.trigger)
    return { spent: last.spent, spentBefore: last.spentBefore };
  return { spent: next.spent, spentBefore: last.accounted ? next.spentBefore : addSpent(last.spentBefore, last.spent) };
}

/**
 * After a refused push the work is done, so only the push is tried again. If that too was refused, words from the
 * owner are taken as instructions for the agent, and only `ready` retries the push alone.
 */
export function planPushRetry(last: Job, next: Job, work: Work): Job | null {
  const outcome = outcomeOf(last);
  if (outcome?.kind !== "refused" || last.kind !== next.kind) return null;
  const hasWords = work.kind === "implement" ? work.release === "reply" : next.feedback?.fromOwner;
  const wasRetry = last.attempts === 0;
  if (wasRetry && hasWords) return null;
  const { id, trigger, approval, purpose, startedAt } = next;
  return {
    ...last,
    ...{ id, trigger, approval, purpose, startedAt, endedAt: null, setback: null, attempts: 0 },
    stage: { kind: "check", outcome: outcome.intended },
  };
}
