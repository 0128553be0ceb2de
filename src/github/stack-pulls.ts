import * as z from "zod";
import { type GitHub, parseReply, repoVariables } from "./client.ts";
import { throwUnlessHidden } from "./paging.ts";
import { ACTOR, actor, nodes, pullStateSchema, text, time } from "./shapes.ts";

const FIELDS = `number title url state body author ${ACTOR} isCrossRepository headRefName headRefOid baseRefName baseRefOid mergedAt`;
const COMMENTS = `comments(last: 30) { nodes { author ${ACTOR} body } }`;

const pullShape = z
  .object({
    number: z.number(),
    title: z.string(),
    url: z.string(),
    state: pullStateSchema,
    body: text,
    author: actor,
    isCrossRepository: z.boolean(),
    headRefName: z.string(),
    headRefOid: z.string(),
    baseRefName: z.string(),
    baseRefOid: z.string(),
    mergedAt: time.nullable(),
    comments: nodes(z.object({ author: actor, body: text })).default([]),
  })
  .transform(({ headRefName: branch, headRefOid: head, baseRefName: base, baseRefOid: baseAtPush, ...rest }) => ({
    ...rest,
    branch,
    head,
    base,
    baseAtPush,
  }));
export type StackPull = z.output<typeof pullShape>;

/** These pull requests in any state, with their latest comments. One that no longer exists is left out. */
export async function readPullsByNumber(
  github: GitHub,
  repo: string,
  numbers: readonly number[],
): Promise<StackPull[]> {
  if (numbers.length === 0) return [];
  const parts = [...new Set(numbers)].map(
    (number) => `p${number}: pullRequest(number: ${number}) { ${FIELDS} ${COMMENTS} }`,
  );
  const { data, errors } = await github.queryPartial(() => inRepo(parts.join(" ")), repoVariables(repo));
  throwUnlessHidden(errors);
  const pulls = parseReply(z.record(z.string(), pullShape.nullable()), data.repository);
  return Object.values(pulls).filter((pull) => pull !== null);
}

/** Everyone's 30 merged pull requests that changed last, without their comments. */
export async function readMergedPulls(github: GitHub, repo: string): Promise<StackPull[]> {
  const list = `pullRequests(states: MERGED, first: 30, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { ${FIELDS} } }`;
  const shape = z.object({ repository: z.object({ pullRequests: nodes(pullShape) }) });
  return (await github.graphql(inRepo(list), repoVariables(repo), shape)).repository.pullRequests;
}

function inRepo(selection: string): string {
  return `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${selection} } }`;
}
