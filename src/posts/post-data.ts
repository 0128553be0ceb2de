// What ralph needs to know of its earlier posts. It comes from their hidden JSON, so the visible text can be reworded
// freely. Posts of the first release lack some of that JSON, and `first-release.ts` reads their wording instead.

import * as z from "zod";
import { eventKindSchema } from "../model/event.ts";
import type { FeedbackItem } from "../model/feedback.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { parseWordedEntry, parseWordedGate, parseWordedQuestion, wordsAnswer } from "./first-release.ts";
import type { Post, PostKey } from "./post.ts";
import { renderHidden } from "./post.ts";

/** The question that a post asks, as Markdown. */
export function parseQuestion(post: Post, key: PostKey): string | null {
  return key.question ?? parseWordedQuestion(post.body);
}

/** Why the usage gate last closed on a digest's night. */
export function parseGate(post: Post, key: PostKey): string | null {
  return key.gate === undefined ? parseWordedGate(post.body) : key.gate;
}

export function answerFingerprint(answer: string): string {
  return fingerprint(answer, 8);
}

/** Whether the post gives `answer` to the item, or with null, any answer. */
export function givesAnswer(post: Post, key: PostKey, item: FeedbackItem, answer: string | null): boolean {
  if (!key.answers) return wordsAnswer(post.body, key.key, item, answer);
  const given = key.answers[item.id];
  return given !== undefined && (answer === null || given === answerFingerprint(answer));
}

/** Ends each entry of a digest. The entries are carried over by these, so that no database has to remember them. */
const ENTRY_MARK = /<!-- ralph:entry (\w+)(?: (\{.*\}))? -->$/;

const entryDataSchema = z.object({
  kind: eventKindSchema,
  /** `owner/repo#12`, or the repo alone. */
  subject: z.string(),
  /** The pull request that it opened, in the same form. */
  pull: z.string().optional(),
});

/** One paragraph of a digest. `id` stands for the event's key. */
export type Entry = z.infer<typeof entryDataSchema> & { id: string; text: string };

export function entryId(eventKey: string): string {
  return fingerprint(eventKey, 10);
}

export function renderMarkedEntry({ id, text, ...data }: Entry): string {
  return `${text} <!-- ralph:entry ${id} ${renderHidden(data)} -->`;
}

export function parseEntries(digest: string): Entry[] {
  return digest.split("\n\n").flatMap((block) => {
    const mark = ENTRY_MARK.exec(block.trim());
    if (!mark) return [];
    const text = block.trim().slice(0, mark.index).trimEnd();
    return { ...(parseJsonAs(mark[2], entryDataSchema) ?? parseWordedEntry(text)), id: mark[1] ?? "", text };
  });
}
