import * as z from "zod";
import type { Reference } from "../config/repo-name.ts";
import { inBatches } from "./batches.ts";
import { type GitHub, parseReply } from "./client.ts";
import { CLOSERS, MENTION, type PullLink, parsePullLinks, RELATED, type Related, related } from "./issues.ts";
import { numberedRepos, throwUnlessHidden } from "./paging.ts";
import { ACTOR, actor, COMMENT, type Comment, comment, type Login, nodes, text, time } from "./shapes.ts";

/** What is needed to tell whether another issue still has to wait for it. */
export interface IssueOrPull extends Related {
  state: "open" | "done" | "not-planned" | "duplicate" | "closed-unmerged";
  duplicateOf: Related | null;
  /** An issue's. That of a pull request is in `pullBody`, and names no dependencies. */
  body: string;
  pullBody?: string | undefined;
  /** The author of the body, and whoever changed it last. */
  writers: Login[];
  blockers: Related[];
  pulls: PullLink[];
  /** When it was given a label, or with a null `label`, reopened. */
  restarts: { label: string | null; at: number }[];
}

/** An issue or a pull request that another one mentions. */
export interface Linked extends Related {
  kind: "issue" | "pull request";
  state: string;
  title: string;
  body: string;
  author: Login;
  /** Everyone who changed its title or body. */
  editors: Login[];
  comments: Comment[];
}

/** In the order asked, with null for what does not exist or cannot be seen. */
function readReferences(github: GitHub, references: readonly Reference[], selection: () => string): Promise<unknown[]> {
  return inBatches(github, { kind: "references", size: 50 }, references, async (batch, options) => {
    const { parameters, variables } = numberedRepos(batch.map(({ repo }) => repo));
    const query = (): string => {
      const parts = batch.map(
        ({ number }, i) =>
          `r${i}: repository(owner: $owner${i}, name: $name${i}) { issueOrPullRequest(number: ${number}) { ...Item } }`,
      );
      return `query(${parameters}) { ${parts.join(" ")} } fragment Item on IssueOrPullRequest { __typename ${selection()} }`;
    };
    const { data, errors } = await github.queryPartial(query, variables, options);
    throwUnlessHidden(errors);
    const answer = z.object({ issueOrPullRequest: z.unknown() }).nullable();
    return batch.map((_, i) => parseReply(answer, data[`r${i}`])?.issueOrPullRequest ?? null);
  });
}

const issueOrPullShape = z.object({
  issueState: z.string().optional(),
  pullState: z.string().optional(),
  stateReason: z.string().nullish(),
  locked: z.boolean().optional(),
  duplicateOf: related.nullish(),
  body: text.optional(),
  pullBody: text.optional(),
  author: actor.optional(),
  editor: actor.optional(),
  restarts: nodes(z.object({ createdAt: time, label: z.object({ name: z.string() }).nullish() })).optional(),
  blockedBy: nodes(related).optional(),
  timelineItems: nodes(z.unknown()).optional(),
  closedByPullRequestsReferences: nodes(z.unknown()).nullish(),
});

export async function readIssuesOrPulls(
  github: GitHub,
  references: readonly Reference[],
): Promise<(IssueOrPull | null)[]> {
  const selection = (): string => {
    const newer = `duplicateOf { ${RELATED} } blockedBy(first: 50) { nodes { ${RELATED} } } ${CLOSERS}`;
    return `... on PullRequest { ${RELATED} pullState: state pullBody: body }
      ... on Issue { ${RELATED} issueState: state stateReason locked body author ${ACTOR} editor ${ACTOR}
        restarts: timelineItems(last: 100, itemTypes: [REOPENED_EVENT, LABELED_EVENT]) { nodes {
          ... on ReopenedEvent { createdAt } ... on LabeledEvent { createdAt label { name } } } }
        ${github.knowsDependencies ? newer : ""}
        timelineItems(last: 100, itemTypes: [CROSS_REFERENCED_EVENT]) { nodes { ${MENTION} } } }`;
  };
  return (await readReferences(github, references, selection)).map((node) => {
    if (!node) return null;
    const item = parseReply(issueOrPullShape, node);
    const address = parseReply(related, node);
    return {
      ...address,
      state: stateOf(item),
      duplicateOf: item.duplicateOf ?? null,
      body: item.body ?? "",
      pullBody: item.pullBody,
      writers: [item.author ?? null, ...(item.editor ? [item.editor] : [])],
      // A reopening has no `label` field. A null one is a label that was deleted.
      restarts: (item.restarts ?? [])
        .filter(({ label }) => label !== null)
        .map(({ label, createdAt }) => ({ label: label?.name ?? null, at: createdAt })),
      blockers: item.blockedBy ?? [],
      pulls: parsePullLinks(address.repo, item.timelineItems ?? [], item.closedByPullRequestsReferences ?? []),
    };
  });
}

function stateOf({
  issueState,
  pullState,
  stateReason,
  locked,
  duplicateOf,
}: z.output<typeof issueOrPullShape>): IssueOrPull["state"] {
  if ((issueState ?? pullState) === "OPEN") return "open";
  if (pullState) return pullState === "MERGED" ? "done" : "closed-unmerged";
  if (stateReason === "DUPLICATE" || (stateReason === "NOT_PLANNED" && duplicateOf)) return "duplicate";
  // An issue that was turned into a discussion is closed and locked, with no reason given.
  return stateReason === "NOT_PLANNED" || (locked && !stateReason) ? "not-planned" : "done";
}

const linkedShape = z.object({
  issueState: z.string().optional(),
  pullState: z.string().optional(),
  title: z.string(),
  body: text,
  author: actor,
  userContentEdits: nodes(z.object({ editor: actor })).nullable(),
  timelineItems: nodes(z.object({ actor })),
  comments: nodes(comment),
});

export async function readLinked(github: GitHub, references: readonly Reference[]): Promise<(Linked | null)[]> {
  const fields = `${RELATED} title body author ${ACTOR} userContentEdits(first: 100) { nodes { editor ${ACTOR} } }
    timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { actor ${ACTOR} } } }
    comments(last: 30) { nodes { ${COMMENT} } }`;
  const selection = `... on Issue { issueState: state ${fields} } ... on PullRequest { pullState: state ${fields} }`;
  return (await readReferences(github, references, () => selection)).map((node) => {
    if (!node) return null;
    const { issueState, pullState, userContentEdits, timelineItems, ...rest } = parseReply(linkedShape, node);
    return {
      ...parseReply(related, node),
      ...rest,
      kind: pullState ? "pull request" : "issue",
      state: (pullState ?? issueState ?? "").toLowerCase(),
      editors: [...(userContentEdits ?? []).map(({ editor }) => editor), ...timelineItems.map((item) => item.actor)],
    };
  });
}
