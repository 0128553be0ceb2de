// What a job takes over from the last one on its branch.

import { type Branch, hasUnpushed } from "../model/branch.ts";
import { careOf } from "../model/claims.ts";
import { type Feedback, isMergeOnly } from "../model/feedback.ts";
import type { Job } from "../model/job.ts";
import { addSpent, NOTHING_SPENT, outcomeOf, ownSessions, reportOf, spentOf, withFeedback } from "../model/job.ts";
import { intendedOf } from "../model/outcome.ts";
import type { Work } from "../model/task.ts";

const ONLY_RETRIED =
  "ralph took this as the go-ahead to push again, and did not show it to the agent. If it asks for a change, write it once more.";

function wasCutShort(job: Job): boolean {
  const kind = outcomeOf(job)?.kind;
  return kind === "interrupted" || kind === "not-started";
}

/** Which unpushed work the next job goes on from, and which it leaves for a later one. */
export function planUnpushedWork(
  last: Job,
  next: Job,
): { resumed: Branch["shelved"] } & Pick<Branch, "shelved" | "resumesFailure"> {
  const { head, builtOn, shelved } = last.branch;
  const outcome = outcomeOf(last);
  const isBeyondUse = outcome?.kind === "stopped" && outcome.cause === "cannot-rebuild";
  const own = hasUnpushed(last.branch) && !isBeyondUse ? { head, builtOn } : null;
  const onlyMerges = ({ spec }: Job): boolean => spec.feedback !== null && isMergeOnly(spec.feedback);
  if (!onlyMerges(next)) return { resumed: shelved ?? own, shelved: null, resumesFailure: !wasCutShort(last) };
  // A merge must not take unfinished work along, unless that work is the same merge.
  const goesOn = onlyMerges(last) && wasCutShort(last);
  return { resumed: goesOn ? own : null, shelved: shelved ?? (goesOn ? null : own), resumesFailure: false };
}

/** A job that was interrupted goes on under the same deadline and budget. Any other starts with a full one. */
export function planCarried(last: Job, next: Job): Job["carried"] {
  const isShown = last.stage.kind === "ended" && last.stage.isCostShown;
  const care = isShown ? [] : careOf(last);
  if (wasCutShort(last) && last.spec.trigger === next.spec.trigger)
    return { ...last.carried, spent: spentOf(last), care };
  const unshown = isShown ? NOTHING_SPENT : addSpent(last.carried.unshown, spentOf(last));
  return { spent: NOTHING_SPENT, unshown, care };
}

/**
 * After a refused push or a stuck step the work is done, so only its publication is tried again. If that fails too, words from the
 * owner are taken as instructions for the agent, and only `ready` retries the push alone.
 */
export function planPushRetry(last: Job, next: Job, work: Work): Job | null {
  const intended = intendedOf(outcomeOf(last));
  const { feedback } = last.spec;
  if (!intended || last.spec.kind !== next.spec.kind) return null;
  const wasRetry = ownSessions(last).length === 0 && (reportOf(last) || feedback?.items.some(({ answer }) => answer));
  if (wasRetry && (work.kind !== "implement" || work.release === "reply")) return null;
  const { briefing, branch, sessions, secondLook, blocked, carried } = last;
  const retry: Job = {
    ...next,
    spec: { ...next.spec, isPlanOnly: last.spec.isPlanOnly },
    briefing,
    branch,
    sessions,
    secondLook,
    blocked,
    carried,
    stage: { kind: "check", outcome: intended },
  };
  return feedback && next.spec.feedback ? withGoAhead(retry, feedback, next.spec.feedback) : retry;
}

/** On a pull request only a plain reply is a go-ahead. A review or an inline comment is work for the agent. */
function withGoAhead(retry: Job, earlier: Feedback, { items, fromOwner }: Feedback): Job | null {
  const replies = items.filter(({ isNew }) => isNew);
  if (!fromOwner || replies.some(({ kind }) => kind !== "comment")) return null;
  return withFeedback(retry, {
    ...earlier,
    items: [...earlier.items, ...replies.map((reply) => ({ ...reply, answer: ONLY_RETRIED }))],
    settles: [...earlier.settles, ...replies.flatMap(({ comments }) => comments)],
  });
}
