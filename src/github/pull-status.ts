import * as z from "zod";
import { type GitHub, type GraphqlError, parseReply } from "./client.ts";
import { type NodeResults, readEachNode } from "./paging.ts";
import { ACTOR, actor, loginSchema, pullStateSchema, time } from "./shapes.ts";

/** What a listing says of everybody's pull requests. None of it is work for GitHub to find out. */
const listedSchema = z.object({
  id: z.string(),
  /** Changes whenever the details do. */
  version: z.string(),
  number: z.number(),
  author: loginSchema,
  isCrossRepository: z.boolean(),
  branch: z.string(),
  head: z.string(),
});
export type ListedPull = z.infer<typeof listedSchema>;

const tipSchema = z.object({ sha: z.string(), committedAt: z.number() }).nullable();

/** The part of a pull request that can change without its `version` changing, and so is read on every poll. */
export const statusSchema = listedSchema.extend({
  state: pullStateSchema,
  /** The branch itself, which `head` follows late. Null once it is deleted. */
  branchTip: tipSchema,
  base: z.string(),
  /** Null once the base branch is deleted. */
  baseTip: tipSchema,
  /** The tip of the base when the branch was last pushed to, which is what CI ran with. */
  baseAtPush: z.string(),
  baseHasChecks: z.boolean(),
  mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
  /** GitHub's state for all checks together; null when there are none, and "UNREADABLE" if the token may not see it. */
  checks: z.string().nullable(),
  checkCount: z.number(),
  autoMerge: z.boolean(),
  isInMergeQueue: z.boolean(),
});
export type PullStatus = z.infer<typeof statusSchema>;

export const LISTED_PULL = `id updatedAt totalCommentsCount number author ${ACTOR} isCrossRepository headRefName headRefOid`;

export const listedPull: z.ZodType<ListedPull> = z
  .object({
    id: z.string(),
    updatedAt: z.string(),
    totalCommentsCount: z.number().nullable(),
    number: z.number(),
    author: actor,
    isCrossRepository: z.boolean(),
    headRefName: z.string(),
    headRefOid: z.string(),
  })
  .transform(({ updatedAt, totalCommentsCount, headRefName, headRefOid, ...rest }) => ({
    ...rest,
    version: `${updatedAt} ${totalCommentsCount} ${headRefOid}`,
    branch: headRefName,
    head: headRefOid,
  }));

export function statusSelection(github: GitHub): string {
  return `${LISTED_PULL} state headRef { target { oid ... on Commit { committedDate } } } baseRefName baseRefOid
    baseRef { target { oid ... on Commit { committedDate statusCheckRollup { state } } } }
    mergeable statusCheckRollup { state contexts(first: 1) { totalCount } }
    autoMergeRequest { enabledAt } ${github.knowsMergeQueue ? "isInMergeQueue" : ""}`;
}

const ref = z
  .object({ target: z.object({ oid: z.string(), committedDate: time, statusCheckRollup: z.object({}).nullish() }) })
  .nullable();

const status = z.object({
  state: pullStateSchema,
  headRef: ref,
  baseRefName: z.string(),
  baseRefOid: z.string(),
  baseRef: ref,
  mergeable: statusSchema.shape.mergeable,
  statusCheckRollup: z.object({ state: z.string(), contexts: z.object({ totalCount: z.number() }) }).nullable(),
  autoMergeRequest: z.object({}).nullable(),
  isInMergeQueue: z.boolean().default(false),
});

/** Reads the answer to `statusSelection`. `hidden` are the errors for what the token may not see of it. */
export function parsePullStatus(node: unknown, hidden: readonly GraphqlError[]): PullStatus {
  const it = parseReply(status, node);
  const hiddenChecks = hidden.filter(({ path }) => path?.includes("statusCheckRollup"));
  const onBase = hiddenChecks.filter(({ path }) => path?.includes("baseRef"));
  const tipOf = (branch: z.output<typeof ref>): PullStatus["baseTip"] =>
    branch && { sha: branch.target.oid, committedAt: branch.target.committedDate };
  return {
    ...parseReply(listedPull, node),
    state: it.state,
    branchTip: tipOf(it.headRef),
    base: it.baseRefName,
    baseTip: tipOf(it.baseRef),
    baseAtPush: it.baseRefOid,
    baseHasChecks: onBase.length > 0 || Boolean(it.baseRef?.target.statusCheckRollup),
    mergeable: it.mergeable,
    checks: hiddenChecks.length > onBase.length ? "UNREADABLE" : (it.statusCheckRollup?.state ?? null),
    checkCount: it.statusCheckRollup?.contexts.totalCount ?? 0,
    autoMerge: it.autoMergeRequest !== null,
    isInMergeQueue: it.isInMergeQueue,
  };
}

/** Whether GitHub still shows the commit from before the last push. Its checks and `mergeable` are then that commit's too. */
export function isHeadLate({ head, branchTip }: PullStatus): boolean {
  return branchTip !== null && branchTip.sha !== head;
}

export function readPullStatuses(github: GitHub, ids: readonly string[]): Promise<NodeResults<PullStatus>> {
  const selection = (): string => `... on PullRequest { ${statusSelection(github)} }`;
  return readEachNode(github, { kind: "statuses", size: 50 }, ids, selection, parsePullStatus);
}
