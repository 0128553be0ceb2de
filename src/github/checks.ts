import * as z from "zod";
import { withSmallerPages } from "./batches.ts";
import { type GitHub, parseReply, repoParameters, repoVariables } from "./client.ts";
import { bestEffort, hasStatus } from "./errors.ts";
import { firstPage, pageInfoSchema, throwUnlessHidden } from "./paging.ts";
import { databaseId, time } from "./shapes.ts";

/** Only `passed` and `failed` say something about the code. */
type CheckState =
  | "pending"
  | "passed"
  | "failed"
  | "cancelled"
  | "action-required"
  | "stale"
  /** GitHub could not make sense of the workflow. */
  | "startup-failure"
  /** No runner took the job. Only `explainChecks` finds that out. */
  | "not-started";

/** A check run or a commit status. */
export interface Check {
  name: string;
  /** Set for GitHub Actions. */
  workflow?: string;
  state: CheckState;
  summary: string;
  /** Set for a GitHub Actions job, whose log can be read. */
  job: { id: string; runId: string } | null;
}

/** `isPartial` means that the token may not see the checks of other apps. */
export interface Checks {
  checks: Check[];
  isPartial: boolean;
}

const STATES: Record<string, CheckState> = {
  pending: "pending",
  expected: "pending",
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  cancelled: "cancelled",
  action_required: "action-required",
  stale: "stale",
  startup_failure: "startup-failure",
};

/** A conclusion that ralph does not know is no result. */
function stateOf(conclusion: string | null): CheckState {
  return conclusion === null ? "pending" : (STATES[conclusion.toLowerCase()] ?? "cancelled");
}

function parseJobUrl(url: string | null): Check["job"] {
  const [, runId, id] = /\/actions\/runs\/(\d+)\/job\/(\d+)/.exec(url ?? "") ?? [];
  return runId && id ? { id, runId } : null;
}

const workflowRun = z.object({ event: z.string(), workflow: z.object({ name: z.string() }) });

/** `series` is the same for each run of one check, and `startedAt` orders those. */
const context: z.ZodType<Check & { series?: string; startedAt?: string | null }> = z.union([
  z
    .object({
      name: z.string(),
      conclusion: z.string().nullable(),
      title: z.string().nullable(),
      summary: z.string().nullable(),
      detailsUrl: z.string().nullable(),
      startedAt: z.string().nullable(),
      completedAt: z.string().nullable(),
      checkSuite: z.object({ workflowRun: workflowRun.nullable() }),
    })
    .transform((run) => ({
      name: run.name,
      workflow: run.checkSuite.workflowRun?.workflow.name,
      series: JSON.stringify([run.checkSuite.workflowRun, run.name]),
      startedAt: run.startedAt ?? run.completedAt,
      state: stateOf(run.conclusion),
      summary: [run.title, run.summary].filter(Boolean).join("\n"),
      job: parseJobUrl(run.detailsUrl),
    })),
  z.object({ context: z.string(), state: z.string(), description: z.string().nullable() }).transform((status) => ({
    name: status.context,
    state: stateOf(status.state),
    summary: status.description ?? "",
    job: null,
  })),
]);

function rollupQuery(halvings: number): string {
  const selection = `... on CheckRun { name conclusion title summary detailsUrl startedAt completedAt
    checkSuite { workflowRun { event workflow { name } } } } ... on StatusContext { context state description }`;
  return `query($owner: String!, $name: String!, $sha: GitObjectID!, $after: String) {
    repository(owner: $owner, name: $name) { object(oid: $sha) { ... on Commit { statusCheckRollup {
      ${firstPage({ field: "contexts", selection }, halvings, "after: $after")} } } } } }`;
}

const contexts = z.object({
  pageInfo: pageInfoSchema,
  nodes: z.array(context),
});
const rollup = z.object({ object: z.object({ statusCheckRollup: z.object({ contexts }).nullable() }).nullable() });

/** The latest of each check on a commit. A fine-grained token cannot read check runs, so it asks Actions and the statuses. */
export async function readChecks(github: GitHub, repo: string, sha: string): Promise<Checks> {
  const checks: z.output<typeof context>[] = [];
  let after: string | null = null;
  do {
    const variables: Record<string, unknown> = { ...repoVariables(repo), sha, after };
    const { data, errors } = await withSmallerPages(github, "checks", ({ halvings, retry }) =>
      github.queryPartial(() => rollupQuery(halvings), variables, { retry }),
    );
    throwUnlessHidden(errors);
    if (errors.length > 0) {
      const ofActions = await readActionsChecks(github, repo, sha);
      const statuses = await readStatuses(github, repo, sha).catch((error: unknown) => {
        if (hasStatus(error, 403)) return [];
        throw error;
      });
      return { checks: [...ofActions, ...statuses], isPartial: true };
    }
    const page: z.output<typeof contexts> | undefined = parseReply(rollup, data.repository).object?.statusCheckRollup
      ?.contexts;
    checks.push(...(page?.nodes ?? []));
    after = page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after);
  // The rollup keeps a failed run that a later one has superseded. One that has not started is the latest.
  checks.sort((a, b) => (a.startedAt ?? "9").localeCompare(b.startedAt ?? "9"));
  return {
    checks: [...new Map(checks.map((check) => [check.series ?? check.name, check])).values()],
    isPartial: false,
  };
}

const result = { id: databaseId, name: z.string().nullish(), conclusion: z.string().nullable() };
const runShape = z.object({ ...result, workflow_id: z.number(), event: z.string(), path: z.string().optional() });
const jobShape = z.object({
  ...result,
  run_attempt: z.number().default(1),
  started_at: time.nullish(),
  completed_at: time.nullish(),
  check_run_url: z.string().optional(),
  steps: z.array(z.unknown()).optional(),
});
export type ActionsJob = z.output<typeof jobShape>;

/** The latest run of each workflow on a commit. */
export async function listRuns(github: GitHub, repo: string, sha: string): Promise<z.output<typeof runShape>[]> {
  const parameters = { ...repoParameters(repo), per_page: 100, head_sha: sha };
  const runs = parseReply(
    z.array(runShape),
    await github.paginate(github.rest.actions.listWorkflowRunsForRepo, parameters),
  );
  const oldestFirst = runs.sort((a, b) => Number(a.id) - Number(b.id));
  return [...new Map(oldestFirst.map((it) => [`${it.workflow_id} ${it.event}`, it])).values()];
}

/** The jobs of a run's latest attempt. Each attempt gives all of them new ids. */
export async function listActionsJobs(github: GitHub, repo: string, runId: string): Promise<ActionsJob[]> {
  const parameters = { ...repoParameters(repo), per_page: 100, run_id: Number(runId) };
  return parseReply(z.array(jobShape), await github.paginate(github.rest.actions.listJobsForWorkflowRun, parameters));
}

/** What Actions says of a commit. Unlike the rollup, it also knows of a run that ended before it had a job. */
export async function readActionsChecks(github: GitHub, repo: string, sha: string): Promise<Check[]> {
  const checks: Check[] = [];
  for (const run of await listRuns(github, repo, sha)) {
    const state = stateOf(run.conclusion);
    const workflow = run.name ?? "workflow";
    const about = { workflow, summary: "", job: null };
    const jobs = state === "passed" || state === "startup-failure" ? [] : await listActionsJobs(github, repo, run.id);
    if (jobs.length === 0 || state === "pending")
      checks.push({ ...about, name: workflow, state: state === "failed" ? "startup-failure" : state });
    for (const { id, name, conclusion } of jobs)
      checks.push({ ...about, name: name ?? "job", state: stateOf(conclusion), job: { id, runId: run.id } });
  }
  return checks;
}

export async function readStatuses(github: GitHub, repo: string, sha: string): Promise<Check[]> {
  const page = z.object({ statuses: z.array(context) }).transform((it) => it.statuses);
  const parameters = { ...repoParameters(repo), ref: sha, per_page: 100 };
  return github.paginate(github.rest.repos.getCombinedStatusForRef, parameters, ({ data }) => parseReply(page, data));
}

/** The end of a job's log, or null if it has expired or the token may not read it. */
export async function readJobLog(github: GitHub, repo: string, jobId: string): Promise<string | null> {
  const log = z.union([z.string(), z.instanceof(ArrayBuffer).transform((bytes) => Buffer.from(bytes).toString())]);
  const download = github.rest.actions.downloadJobLogsForWorkflowRun({
    ...repoParameters(repo),
    job_id: Number(jobId),
  });
  return bestEffort(download.then(({ data }) => parseReply(log, data)));
}

/** Not safe to repeat: send it through `GitHub.createOnce`. */
export async function rerunFailedJobs(github: GitHub, repo: string, runId: string): Promise<void> {
  await github.rest.actions.reRunWorkflowFailedJobs({ ...repoParameters(repo), run_id: Number(runId) });
}
