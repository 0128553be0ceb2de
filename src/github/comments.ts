import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import { type GitHub, parseReply } from "./client.ts";
import { bestEffort } from "./errors.ts";
import { readNodes } from "./paging.ts";
import { ACTOR, actor, type Login, nodes } from "./shapes.ts";

export interface Posted {
  url: string;
}

const posted: z.ZodType<Posted> = z.object({ html_url: z.string() }).transform((it) => ({ url: it.html_url }));

// Neither of these is safe to repeat: send them through `GitHub.createOnce`.

export function createComment(github: GitHub, repo: string, number: number, body: string): Promise<Posted> {
  return github.rest(repo, "POST /issues/{number}/comments", { number, body }, posted);
}

/** `first` is the REST id of the thread's first comment, the only one that GitHub takes a reply to. */
export function createReply(
  github: GitHub,
  repo: string,
  number: number,
  first: string,
  body: string,
): Promise<Posted> {
  return github.rest(repo, "POST /pulls/{number}/comments/{first}/replies", { number, first, body }, posted);
}

export function updateComment(github: GitHub, repo: string, id: string, body: string): Promise<Posted> {
  return github.rest(repo, "PATCH /issues/comments/{id}", { id, body }, posted);
}

/** Who gave 👍 to each comment. A reaction changes nothing that a listing shows, so it has to be asked for. */
export async function readThumbsUp(github: GitHub, commentIds: readonly string[]): Promise<Map<string, Login[]>> {
  const selection = `... on IssueComment { id reactions(content: THUMBS_UP, first: 100) { nodes { user ${ACTOR} } } }`;
  const shape = z.array(z.object({ id: z.string(), reactions: nodes(z.object({ user: actor })) }));
  const comments = parseReply(shape, await readNodes(github, commentIds, 100, () => selection));
  return new Map(comments.map(({ id, reactions }) => [id, reactions.map(({ user }) => user)]));
}

/** 👀 on a comment or a review. It is a courtesy, so a failure is no reason to stop. */
export async function ensureEyes(github: GitHub, id: string): Promise<void> {
  await bestEffort(github.graphql(MUTATIONS.addReaction, { id }, z.unknown()));
}
