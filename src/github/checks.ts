import * as z from "zod";
import { type GitHub, parseReply, repoParameters, repoVariables } from "./client.ts";
import { bestEffort, hasStatus } from "./errors.ts";
import { pageInfoSchema } from "./paging.ts";
import { databaseId } from "./shapes.ts";

/** A check run or a commit status. */
export interface Check {
  name: string;
  /** Set for GitHub Actions. */
  workflow?: string;
  state: "pending" | "passed" | "failed";
  summary: string;
  /** Set for a GitHub Actions job, whose log can be read. */
  jobId: string | null;
}

/** A run that was cancelled or waits for approval says nothing about the code. */
function stateOf(result: string | null): Check["state"] {
  if (result === null || /^(pending|expected)$/i.test(result)) return "pending";
  return /^(failure|error|timed_out|startup_failure)$/i.test(result) ? "failed" : "passed";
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
      checkSuite: z.object({ workflowRun: workflowRun.nullable() }),
    })
    .transform((run) => ({
      name: run.name,
      workflow: run.checkSuite.workflowRun?.workflow.name,
      series: JSON.stringify([run.checkSuite.workflowRun, run.name]),
      startedAt: run.startedAt,
      state: stateOf(run.conclusion),
      summary: [run.title, run.summary].filter(Boolean).join("\n"),
      jobId: /\/actions\/runs\/\d+\/job\/(\d+)/.exec(run.detailsUrl ?? "")?.[1] ?? null,
    })),
  z.object({ context: z.string(), state: z.string(), description: z.string().nullable() }).transform((status) => ({
    name: status.context,
    state: stateOf(status.state),
    summary: status.description ?? "",
    jobId: null,
  })),
]);

const ROLLUP = `query($owner: String!, $name: String!, $sha: GitObjectID!, $after: String) {
  repository(owner: $owner, name: $name) { object(oid: $sha) { ... on Commit { statusCheckRollup {
    contexts(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes {
      ... on CheckRun { name conclusion title summary detailsUrl startedAt checkSuite { workflowRun { event workflow { name } } } }
      ... on StatusContext { context state description } } } } } } } }`;

const contexts = z.object({
  pageInfo: pageInfoSchema,
  nodes: z.array(context),
});
const rollup = z.object({ object: z.object({ statusCheckRollup: z.object({ contexts }).nullable() }).nullable() });

/** The checks on a commit. A fine-grained token cannot read check runs, so it asks Actions and the statuses instead. */
export async function readChecks(github: GitHub, repo: string, sha: string): Promise<Check[]> {
  const checks: z.output<typeof context>[] = [];
  let after: string | null = null;
  do {
    const { data, errors } = await github.queryPartial(() => ROLLUP, { ...repoVariables(repo), sha, after });
    if (errors.length > 0)
      return [...(await readActionsJobs(github, repo, sha)), ...(await readStatuses(github, repo, sha))];
    const page = parseReply(rollup, data.repository).object?.statusCheckRollup?.contexts;
    checks.push(...(page?.nodes ?? []));
    after = page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after);
  // The rollup keeps a failed run that a later one has superseded. One that has not started is the latest.
  checks.sort((a, b) => (a.startedAt ?? "9").localeCompare(b.startedAt ?? "9"));
  return [...new Map(checks.map((check) => [check.series ?? check.name, check])).values()];
}

async function readActionsJobs(github: GitHub, repo: string, sha: string): Promise<Check[]> {
  const result = { id: databaseId, name: z.string().nullish(), conclusion: z.string().nullable() };
  const { listWorkflowRunsForRepo, listJobsForWorkflowRun } = github.rest.actions;
  const page = { ...repoParameters(repo), per_page: 100 };
  const runs = parseReply(
    z.array(z.object({ ...result, workflow_id: z.number(), event: z.string() })),
    await github.paginate(listWorkflowRunsForRepo, { ...page, head_sha: sha }),
  );
  const oldestFirst = runs.sort((a, b) => Number(a.id) - Number(b.id));
  const checks: Check[] = [];
  for (const run of new Map(oldestFirst.map((it) => [`${it.workflow_id} ${it.event}`, it])).values()) {
    const state = stateOf(run.conclusion);
    const workflow = run.name ?? "workflow";
    const listed =
      state === "passed" ? [] : await github.paginate(listJobsForWorkflowRun, { ...page, run_id: Number(run.id) });
    const jobs = parseReply(z.array(z.object(result)), listed);
    if (jobs.length === 0 || state === "pending")
      checks.push({ name: workflow, workflow, state, summary: "", jobId: null });
    for (const job of jobs)
      checks.push({ name: job.name ?? "job", workflow, state: stateOf(job.conclusion), summary: "", jobId: job.id });
  }
  return checks;
}

async function readStatuses(github: GitHub, repo: string, sha: string): Promise<Check[]> {
  const page = z.object({ statuses: z.array(context) }).transform((it) => it.statuses);
  const parameters = { ...repoParameters(repo), ref: sha, per_page: 100 };
  return github
    .paginate(github.rest.repos.getCombinedStatusForRef, parameters, ({ data }) => parseReply(page, data))
    .catch((error: unknown) => {
      if (hasStatus(error, 403)) return [];
      throw error;
    });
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
