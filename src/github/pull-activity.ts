import * as z from "zod";
import { type GitHub, parseReply } from "./client.ts";
import { firstPage, type PagedField, readEachNode, requireAll, withAllPages } from "./paging.ts";
import { ACTOR, actor, type Login, nodes, text, time } from "./shapes.ts";

/** The timeline events that are read, by their type on GitHub. A `merge-requested` leaves it to GitHub to merge later. */
const EVENT_KINDS = {
  MergedEvent: "merged",
  ClosedEvent: "closed",
  ReopenedEvent: "reopened",
  HeadRefForcePushedEvent: "force-pushed",
  AutoMergeEnabledEvent: "merge-requested",
  AutoSquashEnabledEvent: "merge-requested",
  AutoRebaseEnabledEvent: "merge-requested",
  AddedToMergeQueueEvent: "merge-requested",
  AutoMergeDisabledEvent: "merge-cancelled",
  RemovedFromMergeQueueEvent: "merge-cancelled",
} as const;
type EventType = keyof typeof EVENT_KINDS;

export type PullEvent = { login: Login; at: number } & (
  | { kind: (typeof EVENT_KINDS)[EventType] }
  | { kind: "commented"; body: string }
  /** Each inline comment has the time at which it was drafted, which can be before the review was sent. */
  | { kind: "reviewed"; body: string; comments: { at: number; body: string }[] }
);

export interface PullCommit {
  sha: string;
  parents: string[];
  committedAt: number;
}

/** What happened on one pull request. Both lists are oldest first. */
export interface PullActivity {
  id: string;
  events: PullEvent[];
  /** The last 50. */
  commits: PullCommit[];
}

const inlineComment = z.object({ createdAt: time, body: text }).transform(({ createdAt: at, body }) => ({ at, body }));

const timelineItem: z.ZodType<PullEvent[]> = z.union([
  z
    .object({ __typename: z.literal("IssueComment"), author: actor, createdAt: time, body: text })
    .transform(({ author, createdAt, body }): PullEvent[] => [
      { kind: "commented", login: author, at: createdAt, body },
    ]),
  z
    .object({
      __typename: z.literal("PullRequestReview"),
      author: actor,
      submittedAt: time.nullable(),
      body: text,
      comments: nodes(inlineComment),
    })
    // A review without a time is a draft that the token's owner has not sent.
    .transform(({ author, submittedAt: at, body, comments }): PullEvent[] =>
      at === null ? [] : [{ kind: "reviewed", login: author, at, body, comments }],
    ),
  z
    .object({ __typename: z.enum(Object.keys(EVENT_KINDS) as EventType[]), actor, createdAt: time })
    .transform((it): PullEvent[] => [{ kind: EVENT_KINDS[it.__typename], login: it.actor, at: it.createdAt }]),
]);

const sha = z.object({ oid: z.string() }).transform(({ oid }) => oid);
const pullCommit: z.ZodType<PullCommit> = z
  .object({ commit: z.object({ oid: z.string(), committedDate: time, parents: nodes(sha) }) })
  .transform(({ commit }) => ({ sha: commit.oid, parents: commit.parents, committedAt: commit.committedDate }));

const activity: z.ZodType<PullActivity> = z
  .object({ id: z.string(), timelineItems: nodes(timelineItem), commits: nodes(pullCommit) })
  .transform(({ id, timelineItems, commits }) => ({
    id,
    events: timelineItems.flat().sort((a, b) => a.at - b.at),
    commits,
  }));

/** It costs about 1.5 of GitHub's points for each pull request, so no poll uses it. */
export async function readPullActivity(github: GitHub, ids: readonly string[]): Promise<PullActivity[]> {
  // A server without merge queues refuses `isInMergeQueue`, upon which the client asks again without their events.
  const selection = (halvings: number): string => `... on PullRequest {
    id ${github.knowsMergeQueue ? "isInMergeQueue" : ""} ${firstPage(timeline(github), halvings)}
    commits(last: 50) { nodes { commit { oid committedDate parents(first: 2) { nodes { oid } } } } } }`;
  const complete = async (node: unknown): Promise<PullActivity> =>
    parseReply(activity, await withAllPages(github, node, "PullRequest", [timeline(github)]));
  return requireAll(await readEachNode(github, { kind: "activity", size: 10 }, ids, selection, complete));
}

function timeline({ knowsMergeQueue }: GitHub): PagedField {
  const events = Object.keys(EVENT_KINDS).filter((type) => knowsMergeQueue || !type.includes("MergeQueue"));
  const itemTypes = ["IssueComment", "PullRequestReview", ...events].map((type) =>
    type.replace(/\B[A-Z]/g, "_$&").toUpperCase(),
  );
  return {
    field: "timelineItems",
    filter: `itemTypes: [${itemTypes.join(", ")}]`,
    selection: `__typename
      ... on IssueComment { author ${ACTOR} createdAt body }
      ... on PullRequestReview { author ${ACTOR} submittedAt body comments(first: 30) { nodes { createdAt body } } }
      ${events.map((type) => `... on ${type} { actor ${ACTOR} createdAt }`).join(" ")}`,
  };
}
