import * as z from "zod";
import { sameName } from "../config/repo-name.ts";
import type { Issue } from "../github/issues.ts";
import type { Comment, Login } from "../github/shapes.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { truncate } from "../text/plain-text.ts";

/** ralph posts as the owner, so everything it posts starts with this. */
export const HEADER = "🤖 ralph (nightly loop)";

const keyShape = z.object({
  /** Names the post, so that it is made once. */
  key: z.string(),
  /** What started the job: the `ready` event, or the answer. */
  trigger: z.string().optional(),
  /** The label that goes with the post. */
  parks: z.enum(["needs_decision", "needs_attention"]).optional(),
  /** Feedback and rounds that the post deals with. */
  settles: z.array(z.string()).optional(),
  /** Those of them that still lack an answer, and go into the next attempt. */
  open: z.array(z.string()).optional(),
  /** In a digest: a fingerprint of what is held. */
  held: z.string().optional(),
  /** In a digest: why the usage gate last closed tonight, as Markdown. */
  gate: z.string().nullable().optional(),
  /** The start of the question that the post asks, as Markdown. */
  question: z.string().optional(),
  /** By feedback item: a fingerprint of the answer that the post gives. */
  answers: z.record(z.string(), z.string()).optional(),
});

/** The hidden key of a post. It lets ralph carry on without its database. */
export type PostKey = z.output<typeof keyShape>;

export interface Post {
  author: Login;
  body: string;
}

// Only a key right after the header counts, so that no quoted text can pass for one.
const KEY = /^\s*<!-- ralph (\{[^\n]*?\}) -->/;

export function isOwnPost({ author, body }: Post, viewer: string): boolean {
  return author !== null && sameName(author, viewer) && body.startsWith(HEADER);
}

export function parseKey(post: Post, viewer: string): PostKey | null {
  return isOwnPost(post, viewer) ? parseJsonAs(KEY.exec(post.body.slice(HEADER.length))?.[1], keyShape) : null;
}

export function findPost<T extends Post>(posts: readonly T[], key: string, viewer: string): T | undefined {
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
export function parkingPost(issue: Pick<Issue, "comments">, viewer: string): { post: Comment; key: PostKey } | null {
  const post = issue.comments.findLast((comment) => parseKey(comment, viewer)?.parks);
  const key = post && parseKey(post, viewer);
  return post && key ? { post, key } : null;
}
