import { type Incoming, type Prepared, type Reply, textReply } from "../exchange.ts";
import { requireChecksAccess, requireRole } from "../world/access.ts";
import {
  addCheckRun,
  combinedState,
  conclusionOf,
  latestCheckRuns,
  latestStatuses,
  requireCommit,
  runAutoMerge,
} from "../world/checks.ts";
import type { CheckRun, Status } from "../world/model.ts";
import { notFound, Refusal } from "../world/refusal.ts";
import type { World } from "../world/world.ts";
import { type Call, created, route } from "./call.ts";

const LINK_LIFE_MS = 60_000;

/** `latest` is GitHub's default for `filter`; `all` also gives the runs that a re-run replaced. */
function wantsAll(call: Call): boolean {
  return call.query("filter") === "all";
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

  route("GET /repos/{owner}/{repo}/actions/runs", (call) => {
    const [sha, branch, event, status] = ["head_sha", "branch", "event", "status"].map((name) => call.query(name));
    // The runs' `pull_requests` are always empty here.
    call.query("exclude_pull_requests");
    const runs = call.repo.workflowRuns
      .filter(
        (run) => (!sha || run.sha === sha) && (!branch || run.branch === branch) && (!event || run.event === event),
      )
      .filter((run) => !status || [conclusionOf(run), conclusionOf(run) ? "completed" : "in_progress"].includes(status))
      .reverse();
    return call.page(runs, call.show.workflowRun, (workflow_runs) => ({ total_count: runs.length, workflow_runs }));
  }),
  route("GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs", (call) => {
    const run = call.pick(call.repo.workflowRuns, "run_id");
    const all = wantsAll(call) ? call.repo.checkRuns.filter(({ job }) => job?.run === run) : run.jobs;
    return call.page(
      all,
      (job) => call.show.job(job, run),
      (jobs) => ({ total_count: all.length, jobs }),
    );
  }),
  route("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", (call) => {
    const { id, job, conclusion } = call.pick(call.repo.checkRuns, "job_id");
    if (!job || !conclusion) notFound();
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
