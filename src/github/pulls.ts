import * as z from "zod";
import { type GitHub, type GraphqlError, parseReply } from "./client.ts";
import { eventSchema, LABEL_EVENTS, parseEvents, timelineItem } from "./events.ts";
import { firstPage, type NodeResults, type PagedField, readEachNode, readNodes, withAllPages } from "./paging.ts";
import { parsePullStatus, statusSchema, statusSelection } from "./pull-status.ts";
import { COMMENT, comment, commentFields, commentSchema, labelNames, nodes, text, time } from "./shapes.ts";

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
export type CommentRange = z.infer<typeof placeSchema>;

const threadSchema = placeSchema.extend({ isResolved: z.boolean(), comments: z.array(inlineCommentSchema) });
export type Thread = z.infer<typeof threadSchema>;

export const pullSchema = statusSchema.extend({
  url: z.string(),
  title: z.string(),
  body: z.string(),
  isDraft: z.boolean(),
  createdAt: z.number(),
  labels: z.array(z.string()),
  /** The changes to its labels, oldest first. */
  events: z.array(eventSchema),
  comments: z.array(commentSchema),
  reviews: z.array(commentSchema.extend({ state: z.string() })),
  threads: z.array(threadSchema),
});
export type Pull = z.infer<typeof pullSchema>;

const THREAD_COMMENTS: PagedField = {
  field: "comments",
  selection: `${COMMENT} diffHunk pullRequestReview { id state }`,
  pageSize: 20,
};

function connections(halvings = 0): PagedField[] {
  return [
    { field: "labels", selection: "name" },
    { field: "timelineItems", filter: "itemTypes: [LABELED_EVENT, UNLABELED_EVENT]", selection: LABEL_EVENTS },
    { field: "comments", selection: COMMENT },
    { field: "reviews", selection: `${COMMENT} state` },
    {
      field: "reviewThreads",
      selection: `id isResolved isOutdated path line originalLine startLine originalStartLine diffSide startDiffSide
        ${firstPage(THREAD_COMMENTS, halvings)}`,
      pageSize: 30,
    },
  ];
}

export function pullSelection(github: GitHub, halvings: number): string {
  const pages = connections(halvings).map((it) => firstPage(it, halvings));
  return `${statusSelection(github)} url title body isDraft createdAt ${pages.join(" ")}`;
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
  timelineItems: nodes(timelineItem),
  comments: nodes(comment),
  reviews: nodes(z.object({ ...commentFields, state: z.string() })),
  reviewThreads: nodes(z.unknown()),
});

/** Turns the answer to `pullSelection` into a pull request, reading the pages that it lacks. */
export async function completePull(github: GitHub, node: unknown, hidden: readonly GraphqlError[]): Promise<Pull> {
  const whole = await withAllPages(github, node, "PullRequest", connections());
  const { reviewThreads, reviews, timelineItems, ...rest } = parseReply(details, whole);
  const threads: Thread[] = [];
  for (const partial of reviewThreads) {
    threads.push(parseReply(thread, await withAllPages(github, partial, "PullRequestReviewThread", [THREAD_COMMENTS])));
  }
  return {
    ...parsePullStatus(whole, hidden),
    ...rest,
    events: parseEvents(timelineItems),
    reviews: reviews.filter(({ state }) => state !== "PENDING"),
    threads: threads.filter(({ comments }) => comments.length > 0),
  };
}

export function readPulls(github: GitHub, ids: readonly string[]): Promise<NodeResults<Pull>> {
  return readEachNode(
    github,
    { kind: "pulls", size: 40 },
    ids,
    (halvings) => `... on PullRequest { ${pullSelection(github, halvings)} }`,
    (node, hidden) => completePull(github, node, hidden),
  );
}

/** The paths that a pull request changes. */
export async function listChangedFiles(github: GitHub, id: string): Promise<string[]> {
  const files: PagedField = { field: "files", selection: "path" };
  const [pull] = await readNodes(
    github,
    [id],
    1,
    (halvings) => `... on PullRequest { id ${firstPage(files, halvings)} }`,
  );
  const whole = await withAllPages(github, pull, "PullRequest", [files]);
  return parseReply(nodes(z.object({ path: z.string() })), whole.files).map(({ path }) => path);
}
