import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import { type GitHub, parseReply, repoParameters } from "./client.ts";
import { bestEffort } from "./errors.ts";
import { readNodes } from "./paging.ts";
import { ACTOR, actor, type Login, nodes } from "./shapes.ts";

export interface Posted {
  url: string;
}

const posted: z.ZodType<Posted> = z.object({ html_url: z.string() }).transform((it) => ({ url: it.html_url }));

// Neither of these is safe to repeat: send them through `GitHub.createOnce`.

export async function createComment(github: GitHub, repo: string, number: number, body: string): Promise<Posted> {
  const { data } = await github.rest.issues.createComment({ ...repoParameters(repo), issue_number: number, body });
  return parseReply(posted, data);
}

/** `first` is the REST id of the thread's first comment, the only one that GitHub takes a reply to. */
export async function createReply(
  github: GitHub,
  repo: string,
  number: number,
  first: string,
  body: string,
): Promise<Posted> {
  const reply = { ...repoParameters(repo), pull_number: number, comment_id: Number(first), body };
  return parseReply(posted, (await github.rest.pulls.createReplyForReviewComment(reply)).data);
}

export async function updateComment(github: GitHub, repo: string, id: string, body: string): Promise<Posted> {
  const { data } = await github.rest.issues.updateComment({ ...repoParameters(repo), comment_id: Number(id), body });
  return parseReply(posted, data);
}

/** Who gave 👍 to each comment. A reaction changes nothing that a listing shows, so it has to be asked for. */
export async function readThumbsUp(github: GitHub, commentIds: readonly string[]): Promise<Map<string, Login[]>> {
  const selection = `... on IssueComment { id reactions(content: THUMBS_UP, first: 100) { nodes { user ${ACTOR} } } }`;
  const shape = z.array(z.object({ id: z.string(), reactions: nodes(z.object({ user: actor })) }));
  const comments = parseReply(shape, await readNodes(github, commentIds, 100, () => selection));
  return new Map(comments.map(({ id, reactions }) => [id, reactions.map(({ user }) => user)]));
}

/** 👀 on a comment or a review. It is a courtesy, so a failure is no reason to stop. */
export async function ensureEyesReaction(github: GitHub, id: string): Promise<void> {
  await bestEffort(github.graphql(MUTATIONS.addReaction, { id }, z.unknown()));
}
