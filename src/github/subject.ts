import * as z from "zod";
import { withSmallerPages } from "./batches.ts";
import { type GitHub, graphqlFailure, parseReply, repoVariables } from "./client.ts";
import { completeIssue, type Issue, issueSelection } from "./issues.ts";
import { throwUnlessHidden } from "./paging.ts";
import { completePull, type Pull, pullSelection } from "./pulls.ts";
import { nodes } from "./shapes.ts";

/** All that one job acts on, as it is right now. */
export interface Subject {
  /** Null if it was deleted or transferred. */
  issue: Issue | null;
  /** From the branch, in any state, newest first. Those from forks are left out. */
  pulls: Pull[];
  branchTip: string | null;
  /** The tip of the branch that the work is to go into. Null if that is gone, or was not asked for. */
  targetTip: string | null;
}

const ref = z.object({ target: z.object({ oid: z.string() }) }).nullish();

const answer = z.object({
  issue: z.unknown(),
  pullRequests: nodes(z.looseObject({ isCrossRepository: z.boolean() })).optional(),
  ref,
  target: ref,
});

/** One request, never from a cache. */
export async function readSubject(
  github: GitHub,
  repo: string,
  number: number,
  branch: string | null,
  target: string | null = null,
): Promise<Subject> {
  const onBranch = (halvings: number): string => `ref(qualifiedName: $ref) { target { oid } }
    pullRequests(headRefName: $branch, first: 20, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ${pullSelection(github, halvings)} } }`;
  const onTarget = target ? "target: ref(qualifiedName: $target) { target { oid } }" : "";
  const parameters = `${branch ? ", $branch: String!, $ref: String!" : ""}${target ? ", $target: String!" : ""}`;
  const query = (halvings: number): string => `query($owner: String!, $name: String!, $number: Int!${parameters}) {
    repository(owner: $owner, name: $name) { issue(number: $number) { ${issueSelection(github, halvings)} } ${branch ? onBranch(halvings) : ""} ${onTarget} } }`;
  const variables = {
    ...repoVariables(repo),
    number,
    ...(branch && { branch, ref: `refs/heads/${branch}` }),
    ...(target && { target: `refs/heads/${target}` }),
  };
  const { data, errors } = await withSmallerPages(github, "subject", ({ halvings, retry }) =>
    github.queryPartial(() => query(halvings), variables, { retry }),
  );
  throwUnlessHidden(errors);
  if (!data.repository) throw graphqlFailure(errors[0] ?? { type: "NOT_FOUND", message: `${repo} was not found.` });
  const { issue, pullRequests = [], ...refs } = parseReply(answer, data.repository);
  const pulls: Pull[] = [];
  for (const node of pullRequests.filter((pull) => !pull.isCrossRepository)) {
    pulls.push(await completePull(github, node, errors));
  }
  return {
    issue: issue ? await completeIssue(github, issue) : null,
    pulls,
    branchTip: refs.ref?.target.oid ?? null,
    targetTip: refs.target?.target.oid ?? null,
  };
}
