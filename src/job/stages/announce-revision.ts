import { sameName } from "../../config/repo-name.ts";
import { hasStatus } from "../../github/errors.ts";
import { ensureLabels } from "../../github/labels.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Subject } from "../../github/subject.ts";
import type { Feedback, FeedbackItem } from "../../model/feedback.ts";
import type { Job, Outcome } from "../../model/job.ts";
import { renderParking, renderSummary } from "../../posts/render-comments.ts";
import {
  answerTo,
  hasNothingNew,
  hasPushed,
  renderAnswers,
  renderPushed,
  renderRevisionLine,
  renderWhatWasDone,
} from "../../posts/render-revision.ts";
import { paragraphs, safeMarkdown } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { parkingOf, pullOf } from "./plan-publication.ts";
import type { Poster } from "./poster.ts";
import type { Destination } from "./push.ts";

/** Answers each item where it was written, brings the body up to date, and sets the pull request's labels. */
export async function announceRevision(
  job: Job,
  feedback: Feedback,
  outcome: Outcome,
  subject: Subject,
  to: Destination,
  poster: Poster,
): Promise<Job> {
  const { github, place } = to;
  const { needs_attention: attention, needs_decision: decision } = place.labels;
  const pull = pullOf(job, subject, place.viewer);
  if (!pull) return { ...job, stage: { kind: "ended", outcome, link: null } };
  const parks = parkingOf(job, outcome);
  const stillWaits = feedback.stillOpen.length > 0 && pull.labels.some((label) => sameName(label, attention));
  const keep = parks ? place.labels[parks] : stillWaits && attention;
  await ensureLabels(github, place.repo.name, pull, {
    add: [],
    remove: [attention, decision].filter((label) => label !== keep),
  });
  if (hasPushed(job)) {
    if (subject.issue && poster.mendsDraft(pull))
      await ensureLabels(github, place.repo.name, subject.issue, { add: [], remove: [attention] });
    await poster.ensureCurrent(pull, outcome, renderRevisionLine(job, feedback));
  }

  const items = feedback.items.filter((item) => !hasNothingNew(item, job, pull, place.viewer));
  const answers = items.map((item) => ({ item, answer: answerTo(item, job, outcome) }));
  const unanswered = answers.filter(({ answer }) => answer === null).map(({ item }) => item);
  const forConversation: { item: FeedbackItem; answer: string }[] = [];
  for (const { item, answer } of answers) {
    if (answer !== null && !(await replyInThread(job, feedback, pull, { item, answer }, poster)))
      forConversation.push({ item, answer });
  }

  let link = pull.url;
  const machineWork = feedback.conflict !== null || feedback.failures.length > 0;
  if (parks || machineWork || forConversation.length > 0) {
    const key = {
      key: job.id,
      settles: feedback.settles,
      // After a question, the next attempt needs all that led to it.
      open: [
        ...feedback.stillOpen,
        ...(outcome.kind === "asked" ? feedback.items : unanswered).flatMap(({ comments }) => comments),
      ],
      ...(parks && { parks }),
    };
    const done = renderWhatWasDone(job, feedback);
    const text = paragraphs(
      !parks &&
        machineWork &&
        paragraphs(`🔁 ${done.charAt(0).toUpperCase()}${done.slice(1)}.`, renderSummary(job, 15_000)),
      renderAnswers(forConversation),
      renderPushed(job),
      parks && renderParking(job, outcome, { ...place.repo, labels: place.labels }),
      unanswered.length > 0 &&
        outcome.kind !== "refused" &&
        `The next attempt also gets the ${count(unanswered.length, "comment")} still unanswered.`,
    );
    link = (await poster.ensureComment(pull.number, key, text)).url;
  }
  if (keep) await ensureLabels(github, place.repo.name, pull, { add: [keep], remove: [] });
  return { ...job, accounted: hasPushed(job), stage: { kind: "ended", outcome, link } };
}

/** False if the answer has to go into the conversation instead. */
async function replyInThread(
  job: Job,
  feedback: Feedback,
  pull: Pull,
  { item, answer }: { item: FeedbackItem; answer: string },
  poster: Poster,
): Promise<boolean> {
  // The conversation's comment comes last, so if it is there, every answer is.
  if (!item.thread || poster.has(job.id)) return false;
  const rounds = feedback.settles.filter((id) => id.startsWith("copilot:"));
  const key = { key: `${job.id}/${item.id}`, settles: [...item.comments, ...rounds], open: feedback.stillOpen };
  try {
    await poster.ensureReply(
      pull.number,
      item.thread.first,
      key,
      paragraphs(safeMarkdown(answer, 20_000), renderPushed(job)),
    );
    return true;
  } catch (error) {
    // 422 while the owner has an unsent draft review, which must not be joined or submitted; 404 for a deleted thread.
    if (hasStatus(error, 404, 422)) return false;
    throw error;
  }
}
