import * as z from "zod";
import { type GitHub, parseReply } from "./client.ts";
import { firstPage, type PagedField, readNodes, withAllPages } from "./paging.ts";
import {
  ACTOR,
  actor,
  COMMENT,
  comment,
  commentFields,
  commentSchema,
  labelNames,
  loginSchema,
  nodes,
  pullStateSchema,
  text,
  time,
} from "./shapes.ts";

/** The part of a pull request that can change without its `version` changing, and so is read on every poll. */
const statusSchema = z.object({
  id: z.string(),
  version: z.string(),
  number: z.number(),
  state: pullStateSchema,
  author: loginSchema,
  isCrossRepository: z.boolean(),
  branch: z.string(),
  head: z.string(),
  base: z.string(),
  /** Null once the base branch is deleted. */
  baseTip: z.object({ sha: z.string(), committedAt: z.number() }).nullable(),
  /** The tip of the base when the branch was last pushed to, which is what CI ran with. */
  baseAtPush: z.string(),
  mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
  /** The state of all checks together; null when there are none. */
  checks: z.string().nullable(),
  autoMerge: z.boolean(),
  isInMergeQueue: z.boolean(),
});
export type PullStatus = z.infer<typeof statusSchema>;

const reviewOfComment = z.object({ id: z.string(), state: z.string() }).nullable();
const inlineCommentSchema = commentSchema.extend({ diffHunk: z.string(), review: reviewOfComment });
export type InlineComment = z.infer<typeof inlineCommentSchema>;

/** LEFT is the file before the pull request, and RIGHT the file after it. */
export const sideSchema = z.enum(["LEFT", "RIGHT"]);

/** What a thread is on: a file, one `line`, or the lines from `startLine` to `line`. */
const placeSchema = z.object({
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  startLine: z.number().nullable(),
  side: sideSchema,
  startSide: sideSchema,
});
export type Place = z.infer<typeof placeSchema>;

const threadSchema = placeSchema.extend({ isResolved: z.boolean(), comments: z.array(inlineCommentSchema) });
export type Thread = z.infer<typeof threadSchema>;

export const pullSchema = statusSchema.extend({
  url: z.string(),
  title: z.string(),
  body: z.string(),
  isDraft: z.boolean(),
  createdAt: z.number(),
  labels: z.array(z.string()),
  comments: z.array(commentSchema),
  reviews: z.array(commentSchema.extend({ state: z.string() })),
  threads: z.array(threadSchema),
});
export type Pull = z.infer<typeof pullSchema>;

export function statusSelection(github: GitHub): string {
  return `id updatedAt totalCommentsCount number state author ${ACTOR} isCrossRepository
  headRefName headRefOid baseRefName baseRefOid baseRef { target { oid ... on Commit { committedDate } } }
  mergeable statusCheckRollup { state } autoMergeRequest { enabledAt } ${github.knowsMergeQueue ? "isInMergeQueue" : ""}`;
}

export const pullStatus: z.ZodType<PullStatus> = z
  .object({
    id: z.string(),
    updatedAt: z.string(),
    totalCommentsCount: z.number().nullable(),
    number: z.number(),
    state: pullStateSchema,
    author: actor,
    isCrossRepository: z.boolean(),
    headRefName: z.string(),
    headRefOid: z.string(),
    baseRefName: z.string(),
    baseRefOid: z.string(),
    baseRef: z.object({ target: z.object({ oid: z.string(), committedDate: time }) }).nullable(),
    mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
    statusCheckRollup: z.object({ state: z.string() }).nullable(),
    autoMergeRequest: z.object({}).nullable(),
    isInMergeQueue: z.boolean().default(false),
  })
  .transform((it) => ({
    id: it.id,
    version: `${it.updatedAt} ${it.totalCommentsCount} ${it.headRefOid}`,
    number: it.number,
    state: it.state,
    author: it.author,
    isCrossRepository: it.isCrossRepository,
    branch: it.headRefName,
    head: it.headRefOid,
    base: it.baseRefName,
    baseTip: it.baseRef && { sha: it.baseRef.target.oid, committedAt: it.baseRef.target.committedDate },
    baseAtPush: it.baseRefOid,
    mergeable: it.mergeable,
    checks: it.statusCheckRollup?.state ?? null,
    autoMerge: it.autoMergeRequest !== null,
    isInMergeQueue: it.isInMergeQueue,
  }));

const THREAD_COMMENTS: PagedField = {
  field: "comments",
  selection: `${COMMENT} diffHunk pullRequestReview { id state }`,
  pageSize: 20,
};

const CONNECTIONS: PagedField[] = [
  { field: "labels", selection: "name" },
  { field: "comments", selection: COMMENT },
  { field: "reviews", selection: `${COMMENT} state` },
  {
    field: "reviewThreads",
    selection: `id isResolved isOutdated path line originalLine startLine originalStartLine diffSide startDiffSide
      ${firstPage(THREAD_COMMENTS)}`,
    pageSize: 30,
  },
];

export function pullSelection(github: GitHub): string {
  return `${statusSelection(github)} url title body isDraft createdAt ${CONNECTIONS.map((it) => firstPage(it)).join(" ")}`;
}

const inlineComment = z
  .object({
    ...commentFields,
    diffHunk: z.string(),
    pullRequestReview: reviewOfComment,
  })
  .transform(({ pullRequestReview, ...rest }): InlineComment => ({ ...rest, review: pullRequestReview }));

const thread = threadSchema
  .omit({ side: true, startSide: true })
  .extend({
    originalLine: z.number().nullable(),
    originalStartLine: z.number().nullable(),
    diffSide: sideSchema,
    startDiffSide: sideSchema.nullable(),
    comments: nodes(inlineComment),
  })
  .transform(({ originalLine, originalStartLine, diffSide, startDiffSide, comments, ...rest }): Thread => {
    // Once either end of a range has changed, both are given as they were.
    const isLost =
      (rest.line === null && originalLine !== null) || (rest.startLine === null && originalStartLine !== null);
    return {
      ...rest,
      ...(isLost && { line: originalLine, startLine: originalStartLine, isOutdated: true }),
      side: diffSide,
      startSide: startDiffSide ?? diffSide,
      // On the owner's token, GitHub shows the owner's unsent drafts. They are dropped before anything can read them.
      comments: comments.filter(({ review }) => review?.state !== "PENDING"),
    };
  });

const details = z.object({
  url: z.string(),
  title: z.string(),
  body: text,
  isDraft: z.boolean(),
  createdAt: time,
  labels: labelNames,
  comments: nodes(comment),
  reviews: nodes(z.object({ ...commentFields, state: z.string() })),
  reviewThreads: nodes(z.unknown()),
});

/** Turns the answer to `pullSelection` into a pull request, reading the pages that it lacks. */
export async function completePull(github: GitHub, node: unknown): Promise<Pull> {
  const whole = await withAllPages(github, node, "PullRequest", CONNECTIONS);
  const { reviewThreads, reviews, ...rest } = parseReply(details, whole);
  const threads: Thread[] = [];
  for (const partial of reviewThreads) {
    threads.push(parseReply(thread, await withAllPages(github, partial, "PullRequestReviewThread", [THREAD_COMMENTS])));
  }
  return {
    ...parseReply(pullStatus, whole),
    ...rest,
    reviews: reviews.filter(({ state }) => state !== "PENDING"),
    threads: threads.filter(({ comments }) => comments.length > 0),
  };
}

export async function readPulls(github: GitHub, ids: readonly string[]): Promise<Pull[]> {
  const pulls: Pull[] = [];
  for (const node of await readNodes(github, ids, 40, () => `... on PullRequest { ${pullSelection(github)} }`)) {
    pulls.push(await completePull(github, node));
  }
  return pulls;
}

export async function readPullStatuses(github: GitHub, ids: readonly string[]): Promise<PullStatus[]> {
  return parseReply(
    z.array(pullStatus),
    await readNodes(github, ids, 50, () => `... on PullRequest { ${statusSelection(github)} }`),
  );
}
