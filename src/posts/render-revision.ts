import type { Pull } from "../github/pulls.ts";
import type { Feedback, FeedbackItem } from "../model/feedback.ts";
import { hasUnpushed, hasUnpushedFailure, type Job, type Outcome, verificationOf } from "../model/job.ts";
import { writtenOn } from "../model/trust.ts";
import { inlineCode, literal, paragraphs, quoted, safeInline, safeMarkdown } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { parseKey } from "./post.ts";
import { NO_VERIFY, renderVerdict } from "./render-outcome.ts";

const NO_ANSWER = "⚠️ The agent wrote no answer to this, and may have missed it. Reply to have it looked at again.";

/** The agent's answer to an item, or null if it has none that can be posted. */
export function answerTo(item: FeedbackItem, job: Job, outcome: Outcome): string | null {
  const { report, feedback } = job;
  if (outcome.kind !== "finished" && outcome.kind !== "asked") return null;
  // It may tell of a change that the pull request does not have.
  if (outcome.kind === "asked" && hasUnpushedFailure(job)) return null;
  const reply = replyTo(item, report);
  if (reply || outcome.kind === "asked") return reply;
  // The summary can stand for an answer only when there is no other item that it could be about.
  return (feedback?.items.length === 1 && report?.summary.trim()) || NO_ANSWER;
}

/** An item that led to a question comes back with the answer. If it was replied to then, the same is not said again. */
export function hasNothingNew(item: FeedbackItem, job: Job, pull: Pull, viewer: string): boolean {
  if (item.isNew) return false;
  const reply = replyTo(item, job.report);
  return writtenOn(pull).some((post) => {
    const key = parseKey(post, viewer)?.key;
    const answersIt =
      key && !key.startsWith(job.id) && (key.endsWith(`/${item.id}`) || post.body.includes(`(${item.url})`));
    return answersIt && (reply === null || post.body.includes(safeMarkdown(reply, 20_000)));
  });
}

function replyTo(item: FeedbackItem, report: Job["report"]): string | null {
  return report?.replies?.find(({ id }) => id.replace(/\D/g, "") === item.id.replace(/\D/g, ""))?.text.trim() || null;
}

export function hasPushed(job: Job): boolean {
  return job.head !== job.startTip && !hasUnpushed(job);
}

export function renderPushed(job: Job): string | null {
  return hasPushed(job) ? `Pushed ${job.head.slice(0, 7)}. ${renderVerdict(verificationOf(job), NO_VERIFY)}` : null;
}

/** For the conversation, which has no threads: each item is quoted above its answer. */
export function renderAnswers(answered: readonly { item: FeedbackItem; answer: string }[]): string {
  const room = Math.floor(25_000 / Math.max(1, answered.length));
  return paragraphs(
    ...answered.flatMap(({ item, answer }) => [
      quoted(`${literal(item.text, 150)} ([link](${item.url}))`),
      safeMarkdown(answer, room),
    ]),
  );
}

export function renderChecks(names: readonly string[]): string {
  return names
    .slice(0, 5)
    .map((name) => inlineCode(name, 60))
    .join(", ");
}

/** Such as "answered 2 comments, merged `main`". */
export function renderWhatWasDone(job: Job, { items, conflict, failures, unfinished = [] }: Feedback): string {
  const copilot = items.filter(({ author }) => /^copilot/i.test(author)).length;
  const merge =
    job.conflicts.length > 0
      ? `resolved conflicts with ${inlineCode(job.base.name)}`
      : `merged ${inlineCode(job.base.name)}`;
  const skipped = items.length > 1 ? items.filter((item) => item.isNew && !replyTo(item, job.report)).length : 0;
  const parts = [
    items.length > copilot &&
      `${hasPushed(job) ? "addressed" : "answered"} ${count(items.length - copilot, "comment")}`,
    copilot > 0 && `went through ${count(copilot, "Copilot comment")}`,
    skipped > 0 && `left ${skipped} of them without an answer`,
    conflict && merge,
    failures.length > 0 && `worked on failing ${renderChecks(failures.map(({ name }) => name))}`,
    unfinished.length > 0 && `gave up waiting for ${renderChecks(unfinished)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** A line for the list of revisions in the pull request's body. */
export function renderRevisionLine(job: Job, feedback: Feedback): string {
  const summary = job.report?.summary.trim().split("\n\n")[0];
  return [renderWhatWasDone(job, feedback), summary && safeInline(summary, 200)].filter(Boolean).join(". ");
}
