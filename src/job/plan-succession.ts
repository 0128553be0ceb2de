// What a job takes over from the last one on its branch.

import { type Feedback, isMergeOnly } from "../model/feedback.ts";
import { addSpent, hasUnpushed, type Job, type Outcome, type Unpushed } from "../model/job.ts";
import type { Work } from "../model/task.ts";

const ONLY_RETRIED =
  "ralph took this as the go-ahead to push again, and did not show it to the agent. If it asks for a change, write it once more.";

function outcomeOf({ stage }: Job): Outcome | null {
  return stage.kind === "ended" ? stage.outcome : null;
}

function wasCutShort(job: Job): boolean {
  const kind = outcomeOf(job)?.kind;
  return kind === "interrupted" || kind === "not-started";
}

/** Which unpushed work the next job goes on from, and which it leaves for a later one. */
export function planInheritance(
  last: Job,
  next: Job,
): { resumed: Unpushed | null } & Pick<Job, "shelved" | "resumesFailure"> {
  const own = hasUnpushed(last) ? { head: last.head, builtOn: last.builtOn } : null;
  const onlyMerges = ({ feedback }: Job): boolean => feedback !== null && isMergeOnly(feedback);
  if (!onlyMerges(next)) return { resumed: last.shelved ?? own, shelved: null, resumesFailure: !wasCutShort(last) };
  // A merge must not take unfinished work along, unless that work is the same merge.
  const goesOn = onlyMerges(last) && wasCutShort(last);
  return { resumed: goesOn ? own : null, shelved: last.shelved ?? (goesOn ? null : own), resumesFailure: false };
}

/** A job that was interrupted goes on under the same deadline and budget. Any other starts with a full one. */
export function inheritedSpending(last: Job, next: Job): Pick<Job, "spent" | "spentBefore"> {
  if (wasCutShort(last) && last.trigger === next.trigger) return { spent: last.spent, spentBefore: last.spentBefore };
  return { spent: next.spent, spentBefore: last.accounted ? next.spentBefore : addSpent(last.spentBefore, last.spent) };
}

/**
 * After a refused push the work is done, so only the push is tried again. If that too was refused, words from the
 * owner are taken as instructions for the agent, and only `ready` retries the push alone.
 */
export function planPushRetry(last: Job, next: Job, work: Work): Job | null {
  const outcome = outcomeOf(last);
  if (outcome?.kind !== "refused" || last.kind !== next.kind) return null;
  const wasRetry = last.attempts === 0 && last.report !== null;
  if (wasRetry && (work.kind !== "implement" || work.release === "reply")) return null;
  const { id, trigger, approval, purpose, startedAt, seenComments } = next;
  const retry: Job = {
    ...last,
    ...{ id, trigger, approval, purpose, startedAt, seenComments, endedAt: null, setback: null, attempts: 0 },
    stage: { kind: "check", outcome: outcome.intended },
  };
  return last.feedback && next.feedback ? withGoAhead(retry, last.feedback, next.feedback) : retry;
}

/** On a pull request only a plain reply is a go-ahead. A review or an inline comment is work for the agent. */
function withGoAhead(retry: Job, earlier: Feedback, { items, fromOwner }: Feedback): Job | null {
  const replies = items.filter(({ isNew }) => isNew);
  if (!fromOwner || replies.some(({ kind }) => kind !== "comment")) return null;
  const { report } = retry;
  const answers = replies.map(({ id }) => ({ id, text: ONLY_RETRIED }));
  return {
    ...retry,
    feedback: {
      ...earlier,
      items: [...earlier.items, ...replies],
      settles: [...earlier.settles, ...replies.flatMap(({ comments }) => comments)],
    },
    report: { outcome: "done", summary: "", ...report, replies: [...(report?.replies ?? []), ...answers] },
  };
}
