import { hasStatus } from "../../github/errors.ts";
import { ensureLabels } from "../../github/labels.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Subject } from "../../github/subject.ts";
import { hasPushed } from "../../model/branch.ts";
import type { Feedback, FeedbackItem } from "../../model/feedback.ts";
import type { Job } from "../../model/job.ts";
import { ended } from "../../model/job.ts";
import { hasLabel } from "../../model/labels.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { PostKey } from "../../posts/post.ts";
import { answerFingerprint } from "../../posts/post-data.ts";
import { renderParkingData } from "../../posts/render-comments.ts";
import type { Answered } from "../../posts/render-revision.ts";
import {
  answerTo,
  hasNothingNew,
  renderConclusion,
  renderPushed,
  renderRevisionLine,
} from "../../posts/render-revision.ts";
import { paragraphs, safeMarkdown } from "../../text/escape.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { parkingOf, pullOf } from "./plan-publication.ts";
import { Poster } from "./poster.ts";

/** Answers each item where it was written, brings the body up to date, and sets the pull request's labels. */
export async function announceRevision(
  job: Job,
  feedback: Feedback,
  outcome: Outcome,
  subject: Subject,
  repo: RepoRuntime,
): Promise<Job> {
  const { github, name, viewer, labels } = repo;
  const { needs_attention: attention, needs_decision: decision } = labels;
  const poster = new Poster(job, subject, repo);
  const pull = pullOf(job, subject, viewer);
  if (!pull) return ended(job, outcome);
  const parks = parkingOf(job, outcome);
  const keep = parks ? labels[parks] : feedback.stillOpen.length > 0 && hasLabel(pull, attention) && attention;
  await ensureLabels(github, name, pull, { add: [], remove: [attention, decision].filter((label) => label !== keep) });
  if (hasPushed(job.branch)) {
    if (subject.issue && poster.mendsDraft(pull))
      await ensureLabels(github, name, subject.issue, { add: [], remove: [attention] });
    await poster.ensureCurrent(pull, outcome, renderRevisionLine(job, feedback));
  }
  const unanswered: FeedbackItem[] = [];
  const answered: Answered[] = [];
  for (const item of feedback.items.filter((it) => !hasNothingNew(it, job, pull, viewer))) {
    const answer = answerTo(item, job, outcome);
    if (answer === null) unanswered.push(item);
    else if (!(await replyInThread(job, feedback, pull, { item, answer }, poster))) answered.push({ item, answer });
  }
  let link = pull.url;
  if (parks || feedback.conflict || feedback.failures.length > 0 || answered.length > 0) {
    // After a question, the next attempt needs all that led to it.
    const left = (outcome.kind === "asked" ? feedback.items : unanswered).flatMap(({ comments }) => comments);
    const key = {
      key: job.id,
      settles: feedback.settles,
      open: [...feedback.stillOpen, ...left],
      answers: answersOf(answered),
    };
    const text = renderConclusion(job, feedback, {
      outcome,
      answered,
      unanswered: unanswered.length,
      parksIn: parks && repo,
    });
    link = (await poster.ensureComment(pull.number, { ...key, ...renderParkingData(parks, outcome) }, text)).url;
  }
  if (keep) await ensureLabels(github, name, pull, { add: [keep], remove: [] });
  return ended(job, outcome, link, hasPushed(job.branch));
}

/** False if the answer has to go into the conversation instead. */
async function replyInThread(
  job: Job,
  feedback: Feedback,
  pull: Pull,
  { item, answer }: Answered,
  poster: Poster,
): Promise<boolean> {
  // The conversation's comment comes last, so if it is there, every answer is.
  if (!item.thread || poster.has(job.id)) return false;
  const settles = [...item.comments, ...feedback.settles.filter((id) => id.startsWith("copilot:"))];
  const key = {
    key: `${job.id}/${item.id}`,
    settles,
    open: feedback.stillOpen,
    answers: answersOf([{ item, answer }]),
  };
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

function answersOf(answered: readonly Answered[]): PostKey["answers"] {
  return Object.fromEntries(answered.map(({ item, answer }) => [item.id, answerFingerprint(answer)]));
}
