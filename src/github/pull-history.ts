import * as z from "zod";
import { type GitHub, repoVariables } from "./client.ts";
import { pageInfoSchema } from "./paging.ts";
import { ACTOR, actor, nodes, pullStateSchema, text, time } from "./shapes.ts";

type PastPull = z.output<typeof pastPull>;

export interface PullHistory {
  /** The token's account. */
  login: string;
  repo: { id: string; name: string };
  pulls: PastPull[];
}

const QUERY = `query($owner: String!, $name: String!, $after: String) { viewer { login }
  repository(owner: $owner, name: $name) { id nameWithOwner
    pullRequests(first: 50, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes { id number headRefName author ${ACTOR} isCrossRepository state body createdAt mergedAt } } } }`;

const pastPull = z
  .object({
    id: z.string(),
    number: z.number(),
    headRefName: z.string(),
    author: actor,
    isCrossRepository: z.boolean(),
    state: pullStateSchema,
    body: text,
    createdAt: time,
    mergedAt: time.nullable(),
  })
  .transform(({ headRefName, ...rest }) => ({ ...rest, branch: headRefName }));

const answer = z.object({
  viewer: z.object({ login: z.string() }),
  repository: z.object({
    id: z.string(),
    nameWithOwner: z.string(),
    pullRequests: z.object({
      pageInfo: pageInfoSchema,
      nodes: z.array(pastPull.nullable()),
    }),
  }),
});

/** Everyone's pull requests that were opened at or after `since`, newest first. */
export async function readPullHistory(github: GitHub, repo: string, since: number): Promise<PullHistory> {
  const pulls: PastPull[] = [];
  for (let after: string | null = null; ; ) {
    const page: z.output<typeof answer> = await github.graphql(QUERY, { ...repoVariables(repo), after }, answer);
    const { id, nameWithOwner, pullRequests } = page.repository;
    const read = pullRequests.nodes.filter((pull) => pull !== null);
    pulls.push(...read.filter(({ createdAt }) => createdAt >= since));
    if (!pullRequests.pageInfo.hasNextPage || read.some(({ createdAt }) => createdAt < since)) {
      return { login: page.viewer.login, repo: { id, name: nameWithOwner }, pulls };
    }
    after = pullRequests.pageInfo.endCursor;
  }
}

const FORCE_PUSHES = `query($id: ID!) { node(id: $id) { ... on PullRequest {
  timelineItems(last: 50, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
    nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } } } } } }`;

const event = z.object({ beforeCommit: z.object({ oid: z.string() }).nullable() });
const forcePushes = z.object({ node: z.object({ timelineItems: nodes(event) }) });

/** The commits that a pull request's branch was at when someone force-pushed to it. */
export async function readReplacedTips(github: GitHub, pullId: string): Promise<string[]> {
  const { node } = await github.graphql(FORCE_PUSHES, { id: pullId }, forcePushes);
  return node.timelineItems.flatMap(({ beforeCommit }) => beforeCommit?.oid ?? []);
}

const RENAMES = `query($id: ID!) { node(id: $id) { ... on PullRequest {
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { __typename } } } } }`;
const renames = z.object({ node: z.object({ timelineItems: nodes(z.unknown()) }) });

/** Whether anyone has ever changed a pull request's title. */
export async function readWasRetitled(github: GitHub, pullId: string): Promise<boolean> {
  return (await github.graphql(RENAMES, { id: pullId }, renames)).node.timelineItems.length > 0;
}
