import * as z from "zod";
import { type LabelNames, PARENT_LABEL } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import { inBatches, type QueryOptions } from "./batches.ts";
import { type GitHub, graphqlFailure, parseReply } from "./client.ts";
import { type GitHubError, isIsolatedFailure } from "./errors.ts";
import { firstPage, numberedRepos, type PagedField, throwUnlessHidden, withAllPages } from "./paging.ts";
import { LISTED_PULL, type ListedPull, listedPull } from "./pull-status.ts";
import { labelNames, nodes } from "./shapes.ts";

const BATCH_SIZE = 20;

const repoShape = z.object({
  id: z.string(),
  nameWithOwner: z.string(),
  url: z.string(),
  sshUrl: z.string(),
  isPrivate: z.boolean(),
  isArchived: z.boolean(),
  hasIssuesEnabled: z.boolean(),
  /** Null for an app's token. */
  viewerPermission: z.string().nullable(),
});
/** `name` is as GitHub spells it now, which follows a rename. */
export type Repo = Omit<z.infer<typeof repoShape>, "nameWithOwner"> & { name: string };

/** `version` changes whenever the details do. */
export interface Listed {
  id: string;
  number: number;
  version: string;
}

export interface Listing extends Repo {
  kind: "listed";
  /** The token's account. */
  login: string;
  /** The spelling that the repo has for each label, or the configured one where it has none. */
  labels: LabelNames;
  missingLabels: (keyof LabelNames)[];
  issues: Listed[];
  pulls: ListedPull[];
}

export type Poll = Listing | { kind: "missing" } | { kind: "failed"; error: GitHubError };

interface PollRequest {
  name: string;
  labels: LabelNames;
}

const listedIssue = z
  .object({
    id: z.string(),
    number: z.number(),
    updatedAt: z.string(),
    issueDependenciesSummary: z.unknown().optional(),
    subIssuesSummary: z.unknown().optional(),
  })
  .transform(({ id, number, updatedAt, ...summaries }) => ({
    id,
    number,
    version: `${updatedAt} ${JSON.stringify(summaries)}`,
  }));

/** A flat listing of each repo's labelled issues and open pull requests, in the order asked. A repo fails alone. */
export function pollRepos(github: GitHub, requests: readonly PollRequest[]): Promise<Poll[]> {
  return inBatches(
    github,
    { kind: "repos", size: BATCH_SIZE },
    requests,
    (batch, options) => pollBatch(github, batch, options),
    (_, error) => failed(error),
  );
}

function failed(error: unknown): Poll {
  if (!isIsolatedFailure(error)) throw error;
  return { kind: "failed", error };
}

async function pollBatch(github: GitHub, batch: PollRequest[], { halvings, retry }: QueryOptions): Promise<Poll[]> {
  const { parameters, variables } = numberedRepos(batch.map(({ name }) => name));
  const query = (): string => {
    const repos = batch.map(
      ({ labels }, i) =>
        `r${i}: repository(owner: $owner${i}, name: $name${i}) { ${selection(github, labels, halvings)} }`,
    );
    return `query(${parameters}) { viewer { login } ${repos.join(" ")} }`;
  };
  const { data, errors } = await github.queryPartial(query, variables, { retry });
  throwUnlessHidden(errors.filter(({ path }) => !path));
  const { login } = parseReply(z.object({ login: z.string() }), data.viewer);
  const polls: Poll[] = [];
  for (const [i, request] of batch.entries()) {
    const own = errors.filter(({ path }) => !path || path[0] === `r${i}`);
    if (!data[`r${i}`]) {
      const [error = { type: "NOT_FOUND", message: "" }] = own;
      polls.push(error.type === "NOT_FOUND" ? { kind: "missing" } : failed(graphqlFailure(error)));
      continue;
    }
    const finish = async (): Promise<Poll> => {
      throwUnlessHidden(own);
      return finishListing(github, request, { login, node: data[`r${i}`] });
    };
    polls.push(await finish().catch(failed));
  }
  return polls;
}

function pagedFields(github: GitHub, labels: LabelNames): PagedField[] {
  const wanted = [labels.ready, labels.needs_decision, labels.needs_attention, PARENT_LABEL]
    .map(stringLiteral)
    .join(", ");
  // Adding a blocker or a sub-issue does not change `updatedAt`, so their counts are polled too.
  const summaries = [
    github.knowsDependencies ? "issueDependenciesSummary { totalBlockedBy }" : "",
    github.knowsSubIssues ? "subIssuesSummary { total completed }" : "",
  ];
  return [
    {
      field: "issues",
      filter: `states: OPEN, labels: [${wanted}], orderBy: {field: CREATED_AT, direction: ASC}`,
      selection: `id number updatedAt ${summaries.join(" ")}`,
    },
    { field: "pullRequests", filter: "states: OPEN", selection: LISTED_PULL },
  ];
}

function selection(github: GitHub, labels: LabelNames, halvings: number): string {
  const spellings = Object.entries(labels).map(
    ([role, name]) => `${role}: labels(first: 50, query: ${stringLiteral(name)}) { nodes { name } }`,
  );
  const lists = pagedFields(github, labels).map((connection) => firstPage(connection, halvings));
  return [...Object.keys(repoShape.shape), ...spellings, ...lists].join(" ");
}

/** A label may be called "mutation", a word that the allow-list refuses in a query. */
function stringLiteral(text: string): string {
  return JSON.stringify(text).replaceAll("mutation", "\\u006dutation");
}

async function finishListing(
  github: GitHub,
  request: PollRequest,
  { login, node }: { login: string; node: unknown },
): Promise<Poll> {
  const labels = { ...request.labels };
  const missingLabels: (keyof LabelNames)[] = [];
  for (const role of Object.keys(labels) as (keyof LabelNames)[]) {
    const stored = parseReply(labelNames, (node as Record<string, unknown>)[role]).find((name) =>
      sameName(name, labels[role]),
    );
    if (stored) labels[role] = stored;
    else missingLabels.push(role);
  }
  // GitHub's label filter minds letter case, so a repo that spells one differently is asked again.
  if (JSON.stringify(labels) !== JSON.stringify(request.labels)) {
    return (await pollRepos(github, [{ ...request, labels }]))[0] as Poll;
  }
  const whole = await withAllPages(github, node, "Repository", pagedFields(github, labels));
  const { nameWithOwner, ...repo } = parseReply(repoShape, whole);
  return {
    kind: "listed",
    login,
    ...repo,
    name: nameWithOwner,
    labels,
    missingLabels,
    issues: parseReply(nodes(listedIssue), whole.issues),
    pulls: parseReply(nodes(listedPull), whole.pullRequests),
  };
}
