import { hasStatus } from "../../github/errors.ts";
import type { Pull } from "../../github/pulls.ts";
import { type Feedback, isBotRound } from "../../model/feedback.ts";
import type { Job } from "../../model/job.ts";
import { answerFingerprint, type PostKey } from "../../posts/post.ts";
import { type Answered, renderAnswers, renderPushed } from "../../posts/render-revision.ts";
import { paragraphs, safeMarkdown } from "../../text/escape.ts";
import type { Poster } from "./poster.ts";

/** Each reply is a write and a notification. Further threads are answered in the conversation. */
const MOST_THREAD_REPLIES = 30;
const ANSWERS_PER_COMMENT = 40;

/** Posts a revision's answers. If those for the conversation fit into its conclusion, they are returned instead. */
export async function ensureAnswers(
  job: Job,
  feedback: Feedback,
  pull: Pull,
  { answers, caveats }: { answers: readonly Answered[]; caveats: readonly string[] },
  poster: Poster,
): Promise<Answered[]> {
  // The conclusion comes last, so if it is there, every answer is.
  if (poster.has(job.id)) return [...answers];
  const keyOf = (name: string, given: readonly Answered[]): PostKey => ({
    key: `${job.id}/${name}`,
    settles: [...given.flatMap(({ item }) => item.comments), ...feedback.settles.filter(isBotRound)],
    open: feedback.stillOpen,
    answers: answersOf(given),
  });
  const inThreads = answers.filter(({ item }) => item.thread).slice(0, MOST_THREAD_REPLIES);
  const left: Answered[] = [];
  for (const answered of answers) {
    const { item, answer } = answered;
    const first = inThreads.includes(answered) && item.thread?.first;
    try {
      if (first) {
        const text = paragraphs(safeMarkdown(answer, 20_000), renderPushed(job, caveats));
        await poster.ensureReply(pull.number, first, keyOf(item.id, [answered]), text);
      } else left.push(answered);
    } catch (error) {
      // 422 while the owner has an unsent draft review, which must not be joined or submitted; 404 for a deleted thread.
      if (!hasStatus(error, 404, 422)) throw error;
      left.push(answered);
    }
  }
  if (left.length <= ANSWERS_PER_COMMENT) return left;
  for (let page = 1; left.length > 0; page++) {
    const given = left.splice(0, ANSWERS_PER_COMMENT);
    const text = paragraphs(renderAnswers(given), renderPushed(job, caveats));
    await poster.ensureComment(pull.number, keyOf(`answers-${page}`, given), text);
  }
  return [];
}

export function answersOf(answered: readonly Answered[]): PostKey["answers"] {
  return Object.fromEntries(answered.map(({ item, answer }) => [item.id, answerFingerprint(answer)]));
}
