import { type Incoming, type Prepared, type Reply, textReply } from "../exchange.ts";
import { requireChecksAccess, requirePermission, requireRole } from "../world/access.ts";
import {
  addCheckRun,
  combinedState,
  conclusionOf,
  latestCheckRuns,
  latestStatuses,
  requireCommit,
  runAutoMerge,
  statusOf,
} from "../world/checks.ts";
import { endRun, failedJobs, rerunJobs } from "../world/jobs.ts";
import type { CheckRun, Job, Status, WorkflowRun } from "../world/model.ts";
import { notFound, Refusal } from "../world/refusal.ts";
import type { World } from "../world/world.ts";
import { type Answer, type Call, created, ok, route } from "./call.ts";

const LINK_LIFE_MS = 60_000;

/** `latest` is GitHub's default for `filter`; `all` also gives the runs that a re-run replaced. */
function wantsAll(call: Call): boolean {
  return call.query("filter") === "all";
}

function jobsOf({ repo }: Call): Job[] {
  return repo.checkRuns.filter((run): run is Job => run.job !== null);
}

function runOf(call: Call): WorkflowRun {
  return call.pick(call.repo.workflowRuns, "run_id");
}

function requireActionsWrite({ repo, caller }: Call): void {
  requirePermission(caller, "actions=write");
  requireRole(repo, caller.user, "write");
}

function rerun(call: Call, run: WorkflowRun, jobs: Job[]): Answer {
  requireActionsWrite(call);
  rerunJobs(call.world, run, jobs);
  return created({});
}

export const actionRoutes = [
  route("POST /repos/{owner}/{repo}/statuses/{sha}", (call) => {
    const { world, repo, user, body } = call;
    requireRole(repo, user, "write");
    const status: Status = {
      ...world.identity("SC"),
      ...{ sha: requireCommit(repo, call.param("sha")), state: body.state, context: body.context ?? "default" },
      ...{ description: body.description ?? null, targetUrl: body.target_url ?? null },
      ...{ creator: user, createdAt: world.timestamp() },
    };
    repo.statuses.push(status);
    runAutoMerge(world, repo, status.sha);
    return created(call.show.status(repo, status));
  }),
  // With no status at all, the combined one is pending. Check runs do not count.
  route("GET /repos/{owner}/{repo}/commits/{ref}/status", (call) => {
    const { repo, show } = call;
    const sha = requireCommit(repo, call.param("ref"));
    const all = latestStatuses(repo, sha);
    const commit_url = `${show.repoApi(repo)}/commits/${sha}`;
    const summary = { state: combinedState(all, []) ?? "pending", sha, total_count: all.length };
    const place = { repository: show.repository(repo), commit_url, url: `${commit_url}/status` };
    return call.page(
      all,
      (status) => show.status(repo, status),
      (statuses) => ({ ...summary, statuses, ...place }),
    );
  }),
  route("GET /repos/{owner}/{repo}/commits/{ref}/statuses", (call) => {
    const sha = requireCommit(call.repo, call.param("ref"));
    const statuses = call.repo.statuses.filter((status) => status.sha === sha).reverse();
    return call.page(statuses, (status) => call.show.status(call.repo, status));
  }),

  route("POST /repos/{owner}/{repo}/check-runs", ({ world, repo, user, body, show }) => {
    if (user.type !== "Bot") throw new Refusal(403, "You must authenticate via a GitHub App.");
    const { status = "queued", conclusion = null, output = {}, details_url: detailsUrl = null } = body;
    const sha = requireCommit(repo, body.head_sha);
    const run = addCheckRun(world, repo, sha, body.name, {
      status,
      conclusion,
      output,
      detailsUrl,
    } as Partial<CheckRun>);
    runAutoMerge(world, repo, sha);
    return created(show.checkRun(run));
  }),
  route("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", (call) => {
    requireChecksAccess(call.viewer);
    const { repo } = call;
    const sha = requireCommit(repo, call.param("ref"));
    const runs = wantsAll(call) ? repo.checkRuns.filter((run) => run.sha === sha) : latestCheckRuns(repo, sha);
    return call.page(runs.reverse(), call.show.checkRun, (check_runs) => ({ total_count: runs.length, check_runs }));
  }),
  route("GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations", (call) => {
    requireChecksAccess(call.viewer);
    const run = call.pick(call.repo.checkRuns, "check_run_id");
    return call.page(run.annotations, (message) => call.show.annotation(run, message));
  }),

  route("GET /repos/{owner}/{repo}/actions/runs", (call) => {
    const [sha, branch, event, status] = ["head_sha", "branch", "event", "status"].map((name) => call.query(name));
    // The runs' `pull_requests` are always empty here.
    call.query("exclude_pull_requests");
    const runs = call.repo.workflowRuns
      .filter(
        (run) => (!sha || run.sha === sha) && (!branch || run.branch === branch) && (!event || run.event === event),
      )
      .filter((run) => !status || [conclusionOf(run), statusOf(run)].includes(status))
      .reverse();
    return call.page(runs, call.show.workflowRun, (workflow_runs) => ({ total_count: runs.length, workflow_runs }));
  }),
  route("GET /repos/{owner}/{repo}/actions/runs/{run_id}", (call) => ok(call.show.workflowRun(runOf(call)))),
  route("GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs", (call) => {
    const run = runOf(call);
    const all = wantsAll(call) ? jobsOf(call).filter(({ job }) => job.run === run) : run.jobs;
    return call.page(all, call.show.job, (jobs) => ({ total_count: all.length, jobs }));
  }),
  route("POST /repos/{owner}/{repo}/actions/runs/{run_id}/cancel", (call) => {
    const run = runOf(call);
    requireActionsWrite(call);
    if (conclusionOf(run)) throw new Refusal(409, "Cannot cancel a workflow run that is completed.");
    endRun(call.world, run, () => ({ cause: "person" }));
    return { status: 202, body: {} };
  }),
  route("POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun", (call) => rerun(call, runOf(call), runOf(call).jobs)),
  route("POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs", (call) =>
    rerun(call, runOf(call), failedJobs(runOf(call))),
  ),
  route("POST /repos/{owner}/{repo}/actions/jobs/{job_id}/rerun", (call) => {
    const job = call.pick(jobsOf(call), "job_id");
    return rerun(call, job.job.run, [job]);
  }),
  route("GET /repos/{owner}/{repo}/actions/jobs/{job_id}", (call) =>
    ok(call.show.job(call.pick(jobsOf(call), "job_id"))),
  ),
  route("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", (call) => {
    const { id, job, conclusion } = call.pick(jobsOf(call), "job_id");
    if (!job.started || !conclusion) notFound();
    if (job.log === null) throw new Refusal(410, "Server Error");
    const location = `${call.world.storageOrigin}/job-logs/${id}?expires=${call.world.now() + LINK_LIFE_MS}`;
    return { status: 302, headers: { location } };
  }),
];

/** Where the redirect for a job's log leads. As on GitHub, the log starts with a BOM and each line with a time. */
export function prepareLogDownload(world: World, { url, headers }: Incoming): Prepared | undefined {
  const id = /^\/job-logs\/(\d+)$/.exec(url.pathname)?.[1];
  if (!id) return undefined;
  function perform(): Reply {
    const run = world.repos.flatMap((repo) => repo.checkRuns).find((each) => each.id === Number(id));
    const expired = !(Number(url.searchParams.get("expires")) >= world.now());
    if (!run || expired || headers.authorization) return textReply(403, "AuthenticationFailed");
    const lines = (run.job?.log ?? "").replace(/\n$/, "").split("\n");
    return textReply(200, `\uFEFF${lines.map((line) => `${run.createdAt.slice(0, -1)}.0000000Z ${line}\n`).join("")}`);
  }
  return { kind: "rest", path: url.pathname, route: "GET /job-logs/{job_id}", body: undefined, write: false, perform };
}
