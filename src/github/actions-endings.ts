// An Actions job's conclusion can mislead. One that ran out of time is "cancelled", and one that never ran has "failed".
import * as z from "zod";
import { type ActionsJob, type Check, listActionsJobs, listRuns, readJobLog } from "./checks.ts";
import { type GitHub, parseReply, repoParameters, repoVariables } from "./client.ts";
import { bestEffort, hasStatus } from "./errors.ts";

const TIMED_OUT = /exceeded the maximum execution time/i;
const DEFAULT_LIMIT_MINUTES = 360;
/** A job that has reached its limit takes a moment to stop. */
const STOPPING_MINUTES = 1;

/** The checks on `sha`, with a time-out as `failed` and a job without steps as `not-started`. Their `summary` says why. */
export async function explainChecks(
  github: GitHub,
  repo: string,
  sha: string,
  checks: readonly Check[],
): Promise<Check[]> {
  const doubtful = checks.filter(({ state }) => state === "failed" || state === "cancelled");
  const jobs: ActionsJob[] = [];
  for (const runId of new Set(doubtful.flatMap(({ job }) => job?.runId ?? [])))
    jobs.push(...((await unlessHidden(listActionsJobs(github, repo, runId))) ?? []));
  const explained: Check[] = [];
  for (const check of checks) {
    const job = doubtful.includes(check) ? jobs.find(({ id }) => id === check.job?.id) : undefined;
    explained.push(job ? { ...check, ...(await readEnding(github, repo, sha, check, job)) } : check);
  }
  return explained;
}

async function readEnding(
  github: GitHub,
  repo: string,
  sha: string,
  check: Check,
  job: ActionsJob,
): Promise<Partial<Check>> {
  const hasRun = job.steps?.length !== 0;
  if (hasRun && check.state === "failed") return {};
  const annotations = await readAnnotations(github, repo, job);
  if (check.state === "failed") return { state: "not-started", summary: annotations?.[0] ?? "" };
  if (!hasRun) return { summary: annotations?.[0] ?? "" };
  const said = annotations?.length
    ? annotations
    : ((await readJobLog(github, repo, job.id))?.split("\n").slice(-200) ?? []);
  const timedOut =
    said.some((line) => TIMED_OUT.test(line)) || (!annotations && (await ranToItsLimit(github, repo, sha, check, job)));
  return timedOut
    ? { state: "failed", summary: "The job ran out of time, and was cancelled." }
    : { summary: annotations?.[0] ?? "" };
}

/** What GitHub notes about a job's failure. Null on a fine-grained token, which cannot read it. */
async function readAnnotations(github: GitHub, repo: string, job: ActionsJob): Promise<string[] | null> {
  const id = /\d+$/.exec(job.check_run_url ?? "")?.[0] ?? job.id;
  const parameters = { ...repoParameters(repo), check_run_id: Number(id), per_page: 100 };
  const reply = await unlessHidden(github.rest.checks.listAnnotations(parameters));
  const shape = z.array(z.object({ annotation_level: z.string().nullable(), message: z.string().nullable() }));
  return (
    reply && parseReply(shape, reply.data).flatMap((it) => (it.annotation_level === "failure" && it.message) || [])
  );
}

/** Whether the job was cancelled just as it reached a `timeout-minutes` of its workflow, or the default one. */
async function ranToItsLimit(
  github: GitHub,
  repo: string,
  sha: string,
  check: Check,
  job: ActionsJob,
): Promise<boolean> {
  const minutes = job.started_at && job.completed_at ? (job.completed_at - job.started_at) / 60_000 : 0;
  if (minutes < 1) return false;
  const path = (await listRuns(github, repo, sha)).find(({ id }) => id === check.job?.runId)?.path;
  const workflow = (path && (await bestEffort(readFile(github, repo, `${sha}:${path}`)))) ?? "";
  const limits = [...workflow.matchAll(/timeout-minutes: *["']?(\d+)/g)].map(([, limit]) => Number(limit));
  return [...limits, DEFAULT_LIMIT_MINUTES].some((limit) => minutes >= limit && minutes <= limit + STOPPING_MINUTES);
}

async function readFile(github: GitHub, repo: string, expression: string): Promise<string> {
  const query = `query($owner: String!, $name: String!, $expression: String!) {
    repository(owner: $owner, name: $name) { object(expression: $expression) { ... on Blob { text } } } }`;
  const shape = z.object({ repository: z.object({ object: z.object({ text: z.string().nullish() }).nullable() }) });
  return (await github.graphql(query, { ...repoVariables(repo), expression }, shape)).repository.object?.text ?? "";
}

/** Null for what the token may not see, or is gone. A passing failure is thrown, so that nothing is concluded from it. */
function unlessHidden<T>(request: Promise<T>): Promise<T | null> {
  return request.catch((error: unknown) => {
    if (hasStatus(error, 403, 404, 410)) return null;
    throw error;
  });
}
