import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import { type GitHub, parseReply, repoParameters } from "./client.ts";
import { bestEffort } from "./errors.ts";
import { firstPage, type PagedField, readNodes, withAllPages } from "./paging.ts";
import { ACTOR, actor, COMMENT, type Comment, comment, nodes, text } from "./shapes.ts";

export type IssueSummary = z.output<typeof summary>;

const SUMMARY = `id number url title body state author ${ACTOR} comments { totalCount }`;
const summary = z
  .object({
    id: z.string(),
    number: z.number(),
    url: z.string(),
    title: z.string(),
    body: text,
    state: z.string(),
    author: actor,
    comments: z.object({ totalCount: z.number() }),
  })
  .transform(({ state, comments, ...rest }) => ({
    ...rest,
    isOpen: state === "OPEN",
    commentCount: comments.totalCount,
  }));

/** The issues that `login` opened, oldest first. Search is not used, because it lags and omits. */
export async function listIssuesBy(
  github: GitHub,
  repoId: string,
  login: string,
  states: "OPEN" | "OPEN, CLOSED",
): Promise<IssueSummary[]> {
  const filter = `states: [${states}], filterBy: {createdBy: ${JSON.stringify(login)}}, orderBy: {field: CREATED_AT, direction: ASC}`;
  const issues: PagedField = { field: "issues", filter, selection: SUMMARY };
  const [repo] = await readNodes(github, [repoId], 1, () => `... on Repository { id ${firstPage(issues)} }`);
  return parseReply(nodes(summary), (await withAllPages(github, repo, "Repository", [issues])).issues);
}

export async function readIssueSummary(github: GitHub, id: string): Promise<IssueSummary | null> {
  const [node] = await readNodes(github, [id], 1, () => `... on Issue { ${SUMMARY} }`);
  return node ? parseReply(summary, node) : null;
}

/** The newest comment on an issue that `wanted` accepts, reading backwards as far as it takes. */
export async function findLastComment(
  github: GitHub,
  issueId: string,
  wanted: (comment: Comment) => boolean,
): Promise<Comment | undefined> {
  const query = `query($id: ID!, $before: String, $size: Int!) { node(id: $id) { ... on Issue {
    comments(last: $size, before: $before) { pageInfo { hasPreviousPage startCursor } nodes { ${COMMENT} } } } } }`;
  const pageInfo = z.object({ hasPreviousPage: z.boolean(), startCursor: z.string().nullable() });
  const shape = z.object({ node: z.object({ comments: z.looseObject({ pageInfo }) }) });
  let before: string | null = null;
  do {
    const page: z.output<typeof shape> = await github.graphql(
      query,
      { id: issueId, before, size: before ? 100 : 5 },
      shape,
    );
    const { comments } = page.node;
    const found = parseReply(nodes(comment), comments).findLast(wanted);
    if (found) return found;
    before = comments.pageInfo.hasPreviousPage ? comments.pageInfo.startCursor : null;
  } while (before);
  return undefined;
}

export interface IssueAddress {
  id: string;
  number: number;
  url: string;
}

const address: z.ZodType<IssueAddress> = z
  .object({ node_id: z.string(), number: z.number(), html_url: z.string() })
  .transform((it) => ({ id: it.node_id, number: it.number, url: it.html_url }));

/** Not safe to repeat: send it through `GitHub.createOnce`. */
export async function createIssue(
  github: GitHub,
  repo: string,
  issue: { title: string; body: string; labels?: string[]; parent_issue_id?: number },
): Promise<IssueAddress> {
  return parseReply(address, (await github.rest.issues.create({ ...repoParameters(repo), ...issue })).data);
}

export async function updateIssue(
  github: GitHub,
  repo: string,
  number: number,
  change: { body?: string; state?: "closed" },
): Promise<void> {
  await github.rest.issues.update({ ...repoParameters(repo), issue_number: number, ...change });
}

/** Best effort: a repo has room for three pins. */
export async function setPinned(github: GitHub, id: string, pinned: boolean): Promise<void> {
  await bestEffort(github.graphql(pinned ? MUTATIONS.pinIssue : MUTATIONS.unpinIssue, { id }, z.unknown()));
}
