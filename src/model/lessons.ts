// Lasting rules from the owner's feedback, on their way into the repo's CLAUDE.md.

import * as z from "zod";
import { LONGEST_LESSON } from "../agent/api/report.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { oneLine } from "../text/plain-text.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { findItem } from "./feedback.ts";
import { type Job, reportOf } from "./job.ts";
import { isBot } from "./trust.ts";

/** `text` is one line of Markdown, and `source` the address of the feedback that states it. */
export const lessonSchema = z.object({ text: z.string(), source: z.string() });
export type Lesson = z.infer<typeof lessonSchema>;

const MOST_PER_JOB = 5;
/** Punctuation, a blank line, or a line that starts a list item, a heading or a new sentence. */
const SENTENCE_END = /[.!?;]\s|\n\s*\n|\n[ \t]*(?=[-*+#>\p{Lu}]|\d+\.\s)/u;

/** The lessons in a revision's report that a person's feedback backs. Feedback has passed the trust filter. */
export function lessonsOf(job: Job): Lesson[] {
  const { feedback } = job.spec;
  return (reportOf(job)?.lessons ?? []).slice(0, MOST_PER_JOB).flatMap(({ id, text }) => {
    const item = findItem(feedback?.items ?? [], id);
    // A 👍 has no words that could state a rule.
    if (!item || isBot(item.author) || item.comments.every((comment) => comment.startsWith("+1:"))) return [];
    const line = oneLine(withoutInvisible(text)).replace(/^([-*+>]|#+|\d+\.)\s+/, "");
    return wordsOf(line) && line.length <= LONGEST_LESSON ? { text: asPlainRule(line), source: item.url } : [];
  });
}

/** Equal for two lessons that differ only in letter case, spacing and punctuation. */
export function lessonId({ text }: Pick<Lesson, "text">): string {
  return fingerprint(wordsOf(text), 10);
}

/** Whole sentences are compared, so that "Do not use tabs" does not pass for "Use tabs". */
export function statesLesson(text: string, lesson: Lesson): boolean {
  const stated = new Set(sentencesOf(text));
  return sentencesOf(lesson.text).every((sentence) => stated.has(sentence));
}

function sentencesOf(text: string): string[] {
  return text.split(SENTENCE_END).map(wordsOf).filter(Boolean);
}

/** The signs at the end of a word count, since C, C# and C++ are three languages. */
function wordsOf(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+[#+]*/gu) ?? []).join(" ");
}

/** In CLAUDE.md, `@path` imports a file, and HTML can hide text from the reviewer. Inside code, neither does anything. */
function asPlainRule(line: string): string {
  return line.replace(/`[^`]+`|`|(?<![\w])@[^\s`]*[\w/]|<|!(?=\[)/g, (found) => {
    if (found.length === 1) return `\\${found}`;
    return found.startsWith("@") ? `\`${found}\`` : found;
  });
}
