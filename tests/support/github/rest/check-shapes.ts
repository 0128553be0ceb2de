import { conclusionOf, statusOf } from "../world/checks.ts";
import { stepsOf } from "../world/jobs.ts";
import type { CheckRun, Job, Repo, Status, WorkflowRun } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { links, type RepoShapes, type Schemas } from "./repo-shapes.ts";

export function checkShapes(world: World, { repoApi, user, repository }: RepoShapes) {
  function status(repo: Repo, item: Status): Schemas["status"] {
    const { id, state, context, description } = item;
    return {
      ...{ id, node_id: item.nodeId, state, context, description, target_url: item.targetUrl },
      ...{ url: `${repoApi(repo)}/statuses/${item.sha}`, avatar_url: null, creator: user(item.creator) },
      ...{ created_at: item.createdAt, updated_at: item.createdAt },
    };
  }

  function progress({ id, nodeId, sha, name, status, conclusion, createdAt, completedAt }: CheckRun) {
    const times = { started_at: createdAt, completed_at: completedAt };
    // REST describes two conclusions fewer than GraphQL has.
    const described = conclusion === "startup_failure" ? "failure" : conclusion === "stale" ? "cancelled" : conclusion;
    return { id, node_id: nodeId, head_sha: sha, name, status, conclusion: described, ...times };
  }

  function checkRun(item: CheckRun): Schemas["check-run"] {
    const url = `${repoApi(item.repo)}/check-runs/${item.id}`;
    const { title = null, summary = null, text = null } = item.output;
    return {
      ...progress(item),
      ...{ url, html_url: `${world.repoUrl(item.repo)}/runs/${item.id}`, details_url: item.detailsUrl },
      output: {
        title,
        summary,
        text,
        annotations_count: item.annotations.length,
        annotations_url: `${url}/annotations`,
      },
      ...{ external_id: null, check_suite: { id: (item.job?.run ?? item).id }, app: null, pull_requests: [] },
    };
  }

  function annotation({ repo, sha }: CheckRun, message: string): Schemas["check-annotation"] {
    return {
      ...{ path: ".github", start_line: 1, end_line: 1, start_column: null, end_column: null },
      ...{ annotation_level: "failure", title: "", message, raw_details: "" },
      blob_href: `${world.repoUrl(repo)}/blob/${sha}/.github`,
    };
  }

  function job(item: Job): Schemas["job"] {
    const { run, attempt } = item.job;
    const steps = stepsOf(item);
    const runner =
      steps.length > 0 ? { runner_id: 1, runner_name: "GitHub Actions 1" } : { runner_id: 0, runner_name: "" };
    const api = repoApi(item.repo);
    return {
      ...progress(item),
      ...{
        run_id: run.id,
        run_attempt: attempt,
        workflow_name: run.name,
        head_branch: run.branch,
        created_at: item.createdAt,
      },
      ...{ url: `${api}/actions/jobs/${item.id}`, html_url: item.detailsUrl },
      ...{ run_url: `${api}/actions/runs/${run.id}`, check_run_url: `${api}/check-runs/${item.id}` },
      ...{ steps, labels: [], ...runner, runner_group_id: null, runner_group_name: null },
    };
  }

  function workflowRun(run: WorkflowRun): Schemas["workflow-run"] {
    const { id, repo, name, event } = run;
    const url = `${repoApi(repo)}/actions/runs/${id}`;
    const conclusion = conclusionOf(run);
    const shown = repository(repo) as Schemas["minimal-repository"];
    const shape: Partial<Schemas["workflow-run"]> = {
      ...{ id, node_id: run.nodeId, name, display_title: name, event, head_sha: run.sha, head_branch: run.branch },
      ...{ status: statusOf(run), conclusion, run_attempt: run.attempt },
      workflow_id: repo.workflowRuns.find((each) => each.name === name)?.id,
      run_number: repo.workflowRuns.indexOf(run) + 1,
      path: `.github/workflows/${name.toLowerCase()}.yml`,
      ...{ url, html_url: `${world.repoUrl(repo)}/actions/runs/${id}` },
      ...{ created_at: run.createdAt, updated_at: run.jobs[0]?.createdAt ?? run.createdAt },
      ...{ head_commit: null, pull_requests: [], repository: shown, head_repository: shown },
    };
    return {
      ...shape,
      ...links(url, "jobs logs check_suite cancel rerun artifacts workflow"),
    } as Schemas["workflow-run"];
  }

  return { status, checkRun, annotation, job, workflowRun };
}
