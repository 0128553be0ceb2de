import * as z from "zod";
import type { GitHub } from "./connection.ts";
import { nodes } from "./shapes.ts";

const QUERY = `query($id: ID!) { node(id: $id) { ... on PullRequest {
  timelineItems(last: 50, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
    nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } } } } } }`;

const event = z.object({ beforeCommit: z.object({ oid: z.string() }).nullable() });
const answer = z.object({ node: z.object({ timelineItems: nodes(event) }) });

/** The commits that a pull request's branch was at when someone force-pushed to it. */
export async function readReplacedTips(github: GitHub, pullId: string): Promise<string[]> {
  const { node } = await github.graphql(QUERY, { id: pullId }, answer);
  return node.timelineItems.flatMap(({ beforeCommit }) => beforeCommit?.oid ?? []);
}
