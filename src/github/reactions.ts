import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import { type GitHub, parseReply } from "./connection.ts";
import { bestEffort } from "./errors.ts";
import { readNodes } from "./paging.ts";
import { ACTOR, actor, type Login, nodes } from "./shapes.ts";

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
