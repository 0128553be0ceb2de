import * as z from "zod";
import { type GitHub, repoVariables } from "./client.ts";
import { ACTOR, actor, nodes, pullStateSchema, text } from "./shapes.ts";

const pullShape = z.object({
  number: z.number(),
  url: z.string(),
  body: text,
  state: pullStateSchema,
  author: actor,
  isCrossRepository: z.boolean(),
  baseRefName: z.string(),
  autoMergeRequest: z.object({}).nullable(),
});
export type BranchPull = z.infer<typeof pullShape>;

const FIELDS = `number url body state author ${ACTOR} isCrossRepository baseRefName autoMergeRequest { enabledAt }`;

/** For each of these branches, its pull requests in any state. Those from forks are left out. */
export async function readBranchPulls(
  github: GitHub,
  repo: string,
  branches: readonly string[],
): Promise<BranchPull[][]> {
  const lists = branches.map(
    (branch, i) => `b${i}: pullRequests(headRefName: ${JSON.stringify(branch)}, first: 20) { nodes { ${FIELDS} } }`,
  );
  const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${lists.join(" ")} } }`;
  const shape = z.object({ repository: z.record(z.string(), nodes(pullShape)) });
  const { repository } = await github.graphql(query, repoVariables(repo), shape);
  return branches.map((_, i) => (repository[`b${i}`] ?? []).filter(({ isCrossRepository }) => !isCrossRepository));
}
