import * as z from "zod";
import { type GitHub, parseReply } from "./client.ts";
import { EVENT, eventSchema, LABEL_EVENTS, parseEvents, timelineItem } from "./events.ts";
import { firstPage, type NodeResults, type PagedField, readEachNode, withAllPages } from "./paging.ts";
import {
  ACTOR,
  actor,
  COMMENT,
  comment,
  commentSchema,
  databaseId,
  labelNames,
  loginSchema,
  nodes,
  pullStateSchema,
  text,
  time,
} from "./shapes.ts";

/** A pull request in the issue's own repo that mentions the issue. */
const pullLinkSchema = z.object({
  number: z.number(),
  branch: z.string(),
  state: pullStateSchema,
  author: loginSchema,
  isCrossRepository: z.boolean(),
  closedAt: z.number().nullable(),
});
export type PullLink = z.infer<typeof pullLinkSchema>;

/** Another issue or pull request, in any repo. */
const relatedSchema = z.object({ repo: z.string(), number: z.number(), isPrivate: z.boolean() });
export type Related = z.infer<typeof relatedSchema>;

export const issueSchema = z.object({
  id: z.string(),
  /** The REST id. */
  fullDatabaseId: z.string(),
  number: z.number(),
  url: z.string(),
  title: z.string(),
  body: z.string(),
  isOpen: z.boolean(),
  createdAt: z.number(),
  updatedAt: z.number(),
  author: loginSchema,
  labels: z.array(z.string()),
  /** Oldest first. */
  events: z.array(eventSchema),
  /** Changes to the body. */
  edits: z.array(z.object({ editor: loginSchema, at: z.number() })),
  comments: z.array(commentSchema),
  /** GitHub's own "blocked by", and how many of those the token cannot see. */
  blockers: z.array(relatedSchema),
  hiddenBlockers: z.number(),
  /** GitHub's own sub-issues. */
  parent: relatedSchema.nullable(),
  subIssues: z.array(relatedSchema),
  hasHiddenOpenSubIssues: z.boolean(),
  pulls: z.array(pullLinkSchema),
});
export type Issue = z.infer<typeof issueSchema>;

export const RELATED = "number repository { nameWithOwner isPrivate }";
export const related: z.ZodType<Related> = z
  .object({ number: z.number(), repository: z.object({ nameWithOwner: z.string(), isPrivate: z.boolean() }) })
  .transform(({ number, repository }) => ({ repo: repository.nameWithOwner, number, isPrivate: repository.isPrivate }));

const PULL_LINK = `number headRefName state isCrossRepository closedAt author ${ACTOR}`;
export const MENTION = `... on CrossReferencedEvent { isCrossRepository source { __typename ... on PullRequest { ${PULL_LINK} } } }`;
/** A second source, since fine-grained tokens have been reported to miss cross-references. It has only default-branch ones. */
export const CLOSERS = `closedByPullRequestsReferences(first: 20, includeClosedPrs: true) { nodes { ${PULL_LINK} repository { nameWithOwner } } }`;

const pullLink = pullLinkSchema
  .omit({ branch: true })
  .extend({ headRefName: z.string(), author: actor, closedAt: time.nullable() })
  .transform(({ headRefName, ...rest }): PullLink => ({ ...rest, branch: headRefName }));

/** The pull requests of `repo` among a timeline's items and the answer to `CLOSERS`. */
export function parsePullLinks(repo: string, items: readonly unknown[], closers: readonly unknown[] = []): PullLink[] {
  const mention = z.object({
    isCrossRepository: z.literal(false),
    source: z.looseObject({ __typename: z.literal("PullRequest") }),
  });
  const mentioning = items.flatMap((item) => {
    const source = mention.safeParse(item).data?.source;
    return source ? [source] : [];
  });
  const closing = closers.filter(
    (node) =>
      parseReply(z.object({ repository: z.object({ nameWithOwner: z.string() }) }), node).repository.nameWithOwner ===
      repo,
  );
  const links = parseReply(z.array(pullLink), [...mentioning, ...closing]);
  return [...new Map(links.map((link) => [link.number, link])).values()].sort((a, b) => a.number - b.number);
}

const CONNECTIONS: PagedField[] = [
  { field: "labels", selection: "name" },
  { field: "comments", selection: COMMENT },
  {
    field: "timelineItems",
    filter: "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT, CROSS_REFERENCED_EVENT]",
    selection: `${LABEL_EVENTS} ... on RenamedTitleEvent { ${EVENT} } ${MENTION}`,
  },
];

/** The text and its edits come in one answer, so the text that is used is the text that was checked. */
export function issueSelection(github: GitHub, halvings: number): string {
  const blockers = `blockedBy(first: 100) { nodes { ${RELATED} } } issueDependenciesSummary { totalBlockedBy } ${CLOSERS}`;
  const family = `parent { ${RELATED} } subIssues(first: 100) { nodes { ${RELATED} state } } subIssuesSummary { total completed }`;
  return `id fullDatabaseId number url repository { nameWithOwner } title body state createdAt updatedAt author ${ACTOR}
    userContentEdits(first: 100) { nodes { editedAt editor ${ACTOR} } }
    ${CONNECTIONS.map((connection) => firstPage(connection, halvings)).join(" ")} ${github.knowsDependencies ? blockers : ""}
    ${github.knowsSubIssues ? family : ""}`;
}

const issueShape = z.object({
  id: z.string(),
  fullDatabaseId: databaseId,
  number: z.number(),
  url: z.string(),
  title: z.string(),
  body: text,
  state: z.string(),
  createdAt: time,
  updatedAt: time,
  author: actor,
  labels: labelNames,
  comments: nodes(comment),
  timelineItems: nodes(timelineItem),
  userContentEdits: nodes(z.object({ editedAt: time, editor: actor })).nullable(),
  repository: z.object({ nameWithOwner: z.string() }),
  closedByPullRequestsReferences: nodes(z.unknown()).nullish(),
  blockedBy: nodes(related).optional(),
  issueDependenciesSummary: z.object({ totalBlockedBy: z.number() }).optional(),
  parent: related.nullable().default(null),
  subIssues: nodes(z.looseObject({ state: z.string() })).default([]),
  subIssuesSummary: z.object({ total: z.number(), completed: z.number() }).default({ total: 0, completed: 0 }),
});

/** Turns the answer to `issueSelection` into an issue, reading the pages that it lacks. */
export async function completeIssue(github: GitHub, node: unknown): Promise<Issue> {
  const whole = parseReply(issueShape, await withAllPages(github, node, "Issue", CONNECTIONS));
  const {
    state,
    timelineItems,
    userContentEdits,
    blockedBy = [],
    issueDependenciesSummary,
    subIssues,
    subIssuesSummary: { total, completed },
    repository,
    closedByPullRequestsReferences: closers,
    ...rest
  } = whole;
  const revisions = (userContentEdits ?? []).map(({ editor, editedAt }) => ({ editor, at: editedAt }));
  // Once a body has been edited, GitHub lists its first version as an edit too.
  const original =
    revisions.length > 1
      ? revisions.findLastIndex(({ at, editor }) => at === rest.createdAt && editor === rest.author)
      : -1;
  return {
    ...rest,
    isOpen: state === "OPEN",
    events: parseEvents(timelineItems),
    edits: revisions.filter((_, index) => index !== original),
    blockers: blockedBy,
    hiddenBlockers: Math.max(0, (issueDependenciesSummary?.totalBlockedBy ?? 0) - blockedBy.length),
    subIssues: parseReply(z.array(related), subIssues),
    hasHiddenOpenSubIssues:
      total > subIssues.length && total - completed > subIssues.filter((it) => it.state === "OPEN").length,
    pulls: parsePullLinks(repository.nameWithOwner, timelineItems, closers ?? []),
  };
}

export function readIssues(github: GitHub, ids: readonly string[]): Promise<NodeResults<Issue>> {
  return readEachNode(
    github,
    { kind: "issues", size: 25 },
    ids,
    (halvings) => `... on Issue { ${issueSelection(github, halvings)} }`,
    (node) => completeIssue(github, node),
  );
}
