import type { Pull } from "../github/pulls.ts";
import { hasPushed, hasUnpushedFailure, verificationOf } from "../model/branch.ts";
import { careOf } from "../model/claims.ts";
import type { Feedback, FeedbackItem } from "../model/feedback.ts";
import { type Job, reportOf } from "../model/job.ts";
import { intendedOf, type Outcome } from "../model/outcome.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { isCopilot, writtenOn } from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import { literal, paragraphs, quoted, safeInline, safeMarkdown } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { givesAnswer, parseKey } from "./post.ts";
import { renderParking, renderSummary } from "./render-comments.ts";
import { renderTestWarnings } from "./render-evidence.ts";
import {
  NO_VERIFY,
  renderCare,
  renderChecks,
  renderLeft,
  renderList,
  renderOwnChanges,
  renderVerdict,
} from "./render-outcome.ts";
import { hasNewFacts } from "./render-pull-body.ts";
import { renderReruns } from "./render-reruns.ts";
import { renderMerge } from "./render-stack.ts";

const NO_ANSWER = "⚠️ The agent wrote no answer to this, and may have missed it. Reply to have it looked at again.";

/** The agent's answer to an item, or null if it has none that can be posted. */
export function answerTo(item: FeedbackItem, job: Job, outcome: Outcome): string | null {
  const report = reportOf(job);
  const { feedback } = job.spec;
  if (outcome.kind !== "finished" && outcome.kind !== "asked") return null;
  // It may tell of a change that the pull request does not have.
  if (outcome.kind === "asked" && hasUnpushedFailure(job.branch)) return null;
  const reply = replyTo(item, job);
  if (reply || outcome.kind === "asked") return reply;
  // The summary can stand for an answer only when there is no other item that it could be about.
  return (feedback?.items.length === 1 && report?.summary.trim()) || NO_ANSWER;
}

/** An item that led to a question comes back with the answer. If it was replied to then, the same is not said again. */
export function hasNothingNew(item: FeedbackItem, job: Job, pull: Pull, viewer: Viewer): boolean {
  if (item.isNew) return false;
  return writtenOn(pull).some((post) => {
    const key = parseKey(post, viewer);
    return key && !key.key.startsWith(job.id) && givesAnswer(post, key, item, replyTo(item, job));
  });
}

function replyTo(item: FeedbackItem, job: Job): string | null {
  if (item.answer) return item.answer;
  const replies = reportOf(job)?.replies ?? [];
  // The agent may give only the number. A comment and a review can have the same one, so a whole id comes first.
  const isOthers = (id: string): boolean => job.spec.feedback?.items.some((other) => other.id === id) ?? false;
  const reply =
    replies.find(({ id }) => id === item.id) ??
    replies.find(({ id }) => id.replace(/\D/g, "") === item.id.replace(/\D/g, "") && !isOthers(id));
  return reply?.text.trim() || null;
}

/** What became of the commits, and the verdict if there is a new one. It goes below the agent's own words. */
export function renderPushed(job: Job, caveats: readonly string[]): string {
  const verification = verificationOf(job.branch);
  const pushed = hasPushed(job.branch) ? `Pushed ${job.branch.head.slice(0, 7)}. ` : "";
  return paragraphs(
    ...caveats,
    hasNewFacts(job) && pushed + renderVerdict(verification, NO_VERIFY),
    pushed && renderTestWarnings(verification),
    ...careOf(job).map((why) => renderCare(safeInline(why))),
    pushed && renderOwnChanges(job.branch),
    pushed && renderList("Not committed", job.branch.leftFiles.map(renderLeft)),
  );
}

export interface Answered {
  item: FeedbackItem;
  answer: string;
}

/** The comment with which a revision ends. `parksIn` is the repo, if it parks the pull request. */
export function renderConclusion(
  job: Job,
  feedback: Feedback,
  {
    outcome,
    answered,
    unanswered,
    parksIn,
    caveats,
  }: {
    outcome: Outcome;
    caveats: readonly string[];
    answered: Answered[];
    unanswered: number;
    parksIn: RepoRef | null;
  },
): string {
  const done = renderWhatWasDone(job, feedback);
  const didMore = feedback.conflict !== null || feedback.failures.length > 0;
  return paragraphs(
    !parksIn &&
      didMore &&
      paragraphs(`🔁 ${done.charAt(0).toUpperCase()}${done.slice(1)}.`, renderSummary(job, 15_000)),
    renderReruns(feedback),
    renderAnswers(answered),
    renderPushed(job, caveats),

    parksIn && renderParking(job, outcome, parksIn),
    unanswered > 0 &&
      !intendedOf(outcome) &&
      `The next attempt also gets the ${count(unanswered, "comment")} still unanswered.`,
  );
}

/** For the conversation, which has no threads: each item is quoted above its answer. */
export function renderAnswers(answered: readonly Answered[]): string {
  const room = Math.floor(25_000 / Math.max(1, answered.length));
  return paragraphs(
    ...answered.flatMap(({ item, answer }) => [
      quoted(`${literal(item.text, 150)} ([link](${item.url}))`),
      safeMarkdown(answer, room),
    ]),
  );
}

/** Such as "answered 2 comments, merged `main`". */
export function renderWhatWasDone(job: Job, { items, conflict, failures, unfinished = [], reruns }: Feedback): string {
  const copilot = items.filter(({ author }) => isCopilot(author)).length;
  const skipped = items.length > 1 ? items.filter((item) => item.isNew && !replyTo(item, job)).length : 0;
  const parts = [
    items.length > copilot &&
      `${hasPushed(job.branch) ? "addressed" : "answered"} ${count(items.length - copilot, "comment")}`,
    copilot > 0 && `went through ${count(copilot, "Copilot comment")}`,
    skipped > 0 && `left ${skipped} of them without an answer`,
    conflict && renderMerge(job.branch, job.spec.repo),
    failures.length > 0 &&
      `${reruns ? "found a flake in" : "worked on failing"} ${renderChecks(failures.map(({ name }) => name))}`,
    unfinished.length > 0 && `gave up waiting for ${renderChecks(unfinished)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** A line for the list of revisions in the pull request's body. */
export function renderRevisionLine(job: Job, feedback: Feedback): string {
  const summary = reportOf(job)?.summary.trim().split("\n\n")[0];
  return [renderWhatWasDone(job, feedback), summary && safeInline(summary, 200)].filter(Boolean).join(". ");
}
