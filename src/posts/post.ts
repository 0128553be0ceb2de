import * as z from "zod";
import type { Issue } from "../github/issues.ts";
import type { Comment, Login } from "../github/shapes.ts";
import { eventKindSchema } from "../model/event.ts";
import type { FeedbackItem } from "../model/feedback.ts";
import { stackSchema } from "../model/stack.ts";
import { isOwnLogin, type Viewer } from "../model/viewer.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { truncate } from "../text/plain-text.ts";
import { hasWordedAnswer, parseWordedEntry, parseWordedGate, parseWordedQuestion } from "./first-release.ts";

/** Tells ralph's posts from the owner's, since both are made under one login. Never change it. */
export const HEADER = "🤖 ralph (nightly loop)";

const keyShape = z.object({
  /** Names the post, so that it is made once. */
  key: z.string(),
  /** What started the job: the `ready` event, or the answer. */
  trigger: z.string().optional(),
  /** The label that goes with the post. */
  parks: z.enum(["needs_decision", "needs_attention"]).optional(),
  /** On an issue: the pull request that does only part of it. */
  partial: z.number().optional(),
  /** On an issue: what its branch builds on, for as long as it has no pull request that says so. */
  stack: stackSchema.optional(),
  /** On an issue: the pull request that ralph closed in order to build the issue again. */
  replaces: z.number().optional(),
  /** What the post asks the owner to accept. */
  proposal: z.enum(["plan", "split"]).optional(),
  /** On a parent: the issues that were filed for the split in the comment `proposal`. */
  filed: z.object({ proposal: z.string(), parts: z.array(z.number()) }).optional(),
  /** In the body of a part of a split: the issue that was split, and who had approved that. */
  parent: z.number().optional(),
  approver: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .catch(undefined),
  /** Feedback and rounds that the post deals with. */
  settles: z.array(z.string()).optional(),
  /** Those of them that still lack an answer, and go into the next attempt. */
  open: z.array(z.string()).optional(),
  /** In a digest: a fingerprint of what is held. */
  held: z.string().optional(),
  /** In a digest: fingerprints of the state of the pull requests, and of the review plan that was made from it. */
  pulls: z.string().optional(),
  plan: z.string().optional(),
  /** In a digest: why the usage gate last closed tonight, as Markdown. */
  gate: z.string().nullable().optional(),
  /** The start of the question that the post asks, and of the recommended answer, as Markdown. */
  question: z.string().optional(),
  recommendation: z.string().optional(),
  /** By feedback item: a fingerprint of the answer that the post gives. */
  answers: z.record(z.string(), z.string()).optional(),
});

/** The hidden key of a post. It lets ralph carry on without its database. */
export type PostKey = z.output<typeof keyShape>;

interface Post {
  author: Login;
  body: string;
}

// Only a key right after the header counts, so that no quoted text can pass for one.
const KEY = /^\s*<!-- ralph (\{[^\n]*?\}) -->/;

export function isOwnPost({ author, body }: Post, viewer: Viewer): boolean {
  return isOwnLogin(author, viewer) && body.startsWith(HEADER);
}

export function parseKey(post: Post, viewer: Viewer): PostKey | null {
  return isOwnPost(post, viewer) ? parseJsonAs(KEY.exec(post.body.slice(HEADER.length))?.[1], keyShape) : null;
}

export function findPost<T extends Post>(posts: readonly T[], key: string, viewer: Viewer): T | undefined {
  return posts.find((post) => parseKey(post, viewer)?.key === key);
}

/** GitHub refuses a body of more than 65,536 characters. */
export const MAX_POST = 60_000;

/** JSON that cannot end the HTML comment it stands in. */
export function renderHidden(value: unknown): string {
  return JSON.stringify(value).replace(/[<>]|(?<=-)-/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** The key comes first, so that no cut can take it away. */
export function renderPost(key: PostKey, markdown: string): string {
  return truncate(`${HEADER}\n<!-- ralph ${renderHidden({ v: 1, ...key })} -->\n\n${markdown}`, MAX_POST);
}

/** ralph's last comment that parked the issue. */
export function parkingPost(issue: Pick<Issue, "comments">, viewer: Viewer): { post: Comment; key: PostKey } | null {
  const post = issue.comments.findLast((comment) => parseKey(comment, viewer)?.parks);
  const key = post && parseKey(post, viewer);
  return post && key ? { post, key } : null;
}

// What ralph needs to know of its earlier posts. It comes from their hidden JSON, so the visible text can be reworded
// freely. Posts of the first release lack some of that JSON, and `first-release.ts` reads their wording instead.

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
  if (!key.answers) return hasWordedAnswer(post.body, key.key, item, answer);
  const given = key.answers[item.id];
  return given !== undefined && (answer === null || given === answerFingerprint(answer));
}

/** Ends each entry of a digest. The entries are carried over by these, so that no database has to remember them. */
const ENTRY_MARK = /<!-- ralph:entry (\w+)(?: (\{.*\}))? -->$/;

const entryDataSchema = z.object({
  kind: z.enum([...eventKindSchema.options, "advice"]),
  /** `owner/repo#12`, or the repo alone. */
  subject: z.string(),
  /** The pull request that it opened, in the same form. */
  pull: z.string().optional(),
  /** Its place in the night. The digest shows entries by urgency, and not in this order. */
  order: z.number().optional(),
  /** Set if it says that no job can start in the repo. */
  holdsRepo: z.literal(true).optional(),
});

/** One paragraph of a digest. `id` stands for the event's key. */
export type Entry = z.infer<typeof entryDataSchema> & { id: string; text: string };

export function entryId(eventKey: string): string {
  return fingerprint(eventKey, 10);
}

export function renderMarkedEntry({ id, text, ...data }: Entry): string {
  return `${text} <!-- ralph:entry ${id} ${renderHidden(data)} -->`;
}

/** In the order in which they happened. */
export function parseEntries(digest: string): Entry[] {
  const entries: Entry[] = digest.split("\n\n").flatMap((block) => {
    const mark = ENTRY_MARK.exec(block.trim());
    if (!mark) return [];
    const text = block.trim().slice(0, mark.index).trimEnd();
    return { ...(parseJsonAs(mark[2], entryDataSchema) ?? parseWordedEntry(text)), id: mark[1] ?? "", text };
  });
  return entries.sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
}
