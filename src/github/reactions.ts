import * as z from "zod";
import type { GitHub } from "./client.ts";

const QUERY =
  "query($id: ID!) { node(id: $id) { ... on IssueComment { reactions(content: EYES, first: 1) { viewerHasReacted } } } }";

const answer = z.object({ node: z.object({ reactions: z.object({ viewerHasReacted: z.boolean() }) }) });

/** Whether the token's account has put 👀 on a comment. */
export async function hasEyesReaction(github: GitHub, commentId: string): Promise<boolean> {
  return (await github.graphql(QUERY, { id: commentId }, answer)).node.reactions.viewerHasReacted;
}
