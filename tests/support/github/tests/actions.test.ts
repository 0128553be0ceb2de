import { expect } from "vitest";
import { APP, LINES, test } from "./fixture.ts";

const API = `/repos/${APP}`;
const CHECK = `name status conclusion databaseId steps(first: 9) { totalCount } annotations(first: 9) { nodes { message } }
  checkSuite { workflowRun { databaseId url } }`;

async function rollup({ inRepo }, number = 1) {
  const fields = `statusCheckRollup { state contexts(first: 20) { nodes { ... on CheckRun { ${CHECK} } } } }`;
  const shown = (await inRepo(`pullRequest(number: ${number}) { ${fields} }`)).pullRequest.statusCheckRollup;
  return shown && { state: shown.state, checks: shown.contexts.nodes };
}
const headOf = async ({ inRepo }) => (await inRepo("pullRequest(number: 1) { headRefOid }")).pullRequest.headRefOid;

test("a pull request describes its old head until it catches up with a push", async (world) => {
  const { github, owner, inRepo, openPull } = world;
  const { sha: old } = await openPull();
  await owner.pushes(APP, "main", { "src/a.txt": LINES.replace("line 10", "TEN") });
  await owner.setsStatus(APP, old, "failure");
  const catchUp = github.lagHeads(APP);
  const pushed = await owner.pushes(APP, "topic", { "b.txt": "b" }, { from: "main", force: true });
  async function read() {
    const fields = `pullRequest(number: 1) { headRefOid mergeable statusCheckRollup { state }
      headRef { target { oid } } commits(last: 1) { nodes { commit { oid } } } }`;
    await inRepo(fields);
    return (await inRepo(fields)).pullRequest;
  }
  const at = (oid) => ({
    headRefOid: oid,
    commits: { nodes: [{ commit: { oid } }] },
    headRef: { target: { oid: pushed } },
  });
  expect(await read()).toEqual({ ...at(old), mergeable: "CONFLICTING", statusCheckRollup: { state: "FAILURE" } });
  expect(await owner.tip(APP, "topic")).toBe(pushed);
  catchUp();
  expect(await read()).toEqual({ ...at(pushed), mergeable: "MERGEABLE", statusCheckRollup: null });
});

test("a head can lag for some reads, or for a time", async (world) => {
  const { github, owner, clock } = world;
  const { sha: first } = await world.openPull();
  github.lagHeads(APP, { reads: 2 });
  const second = await owner.pushes(APP, "topic", {});
  expect([await headOf(world), await headOf(world), await headOf(world)]).toEqual([first, first, second]);
  github.lagHeads(APP, { seconds: 5 });
  const third = await owner.pushes(APP, "topic", {});
  clock.now += 4999;
  expect(await headOf(world)).toBe(second);
  clock.now += 1;
  expect(await headOf(world)).toBe(third);
});

test("CI has no check at first, then queues, runs and ends; a conflict gets none", async (world) => {
  const { github, owner, openPull } = world;
  const ci = github.addWorkflow(APP, { result: ({ file }) => (file("broken") ? "failure" : "success") });
  await openPull("topic", { broken: "yes" });
  expect(await rollup(world)).toBeNull();
  ci.start("queued");
  expect(await rollup(world)).toMatchObject({ state: "PENDING", checks: [{ status: "QUEUED" }] });
  ci.start();
  expect(await rollup(world)).toMatchObject({ state: "PENDING", checks: [{ status: "IN_PROGRESS" }] });
  ci.finish();
  expect((await rollup(world)).state).toBe("FAILURE");
  await owner.pushes(APP, "topic", { broken: null, same: "ours" });
  ci.finish();
  expect((await rollup(world)).state).toBe("SUCCESS");

  await owner.pushes(APP, "main", { same: "theirs" });
  await owner.pushes(APP, "topic", {});
  ci.finish();
  expect(await rollup(world)).toBeNull();
  expect(ci.runs().map(({ event }) => event)).toEqual(["pull_request", "pull_request", "push"]);
});

test("CI follows the clock, and a new run can cancel the one before", async (world) => {
  const { github, owner, clock, openPull } = world;
  const ci = github.addWorkflow(APP, { startsAfter: { seconds: 5 }, takes: { seconds: 60 }, cancelsEarlier: true });
  await openPull();
  expect(await rollup(world)).toBeNull();
  clock.now += 5000;
  expect((await rollup(world)).state).toBe("PENDING");
  await owner.pushes(APP, "topic", {});
  clock.now += 5000;
  expect((await rollup(world)).state).toBe("PENDING");
  await owner.pushes(APP, "topic", {});
  clock.now += 65_000;
  expect((await rollup(world)).state).toBe("SUCCESS");
  expect(ci.runs()[0]?.jobs).toMatchObject([
    { conclusion: "cancelled", annotations: expect.arrayContaining([expect.stringContaining("higher priority")]) },
  ]);
});

test("annotations tell why a job was cancelled, and a job that billing stopped has no steps or log", async (world) => {
  const { github, owner, send, openPull } = world;
  await openPull();
  const run = github.recordWorkflowRun(APP, "topic", {
    jobs: [{ name: "slow", cause: "timeout", log: "waiting" }, { name: "unpaid", cause: "billing" }, { name: "other" }],
  });
  await owner.cancelsRun(APP, run);
  const { checks } = await rollup(world);
  expect(checks.map((each) => [each.conclusion, each.steps.totalCount, each.annotations.nodes[0].message])).toEqual([
    ["CANCELLED", 3, "The job has exceeded the maximum execution time of 30m0s"],
    ["FAILURE", 0, expect.stringContaining("The job was not started because recent account payments have failed")],
    ["CANCELLED", 3, "The run was canceled by @owner."],
  ]);
  const [slow, unpaid] = checks;
  expect(slow.checkSuite.workflowRun).toEqual({
    databaseId: run.id,
    url: `${github.apiUrl}/${APP}/actions/runs/${run.id}`,
  });
  const log = await send("GET", `${API}/actions/jobs/${slow.databaseId}/logs`, undefined, { redirect: "follow" });
  expect(log.body).toMatch(/Z waiting\n\S+ ##\[error\]The operation was canceled.\n$/);
  const annotations = `${API}/check-runs/${unpaid.databaseId}/annotations`;
  expect((await send("GET", annotations)).body).toMatchObject([{ message: unpaid.annotations.nodes[0].message }]);

  github.token("owner").fineGrained = true;
  expect((await send("GET", annotations)).status).toBe(403);
  expect((await send("GET", `${API}/actions/jobs/${unpaid.databaseId}`)).body.steps).toEqual([]);
  expect((await send("GET", `${API}/actions/jobs/${unpaid.databaseId}/logs`)).status).toBe(404);
  expect((await send("GET", `${API}/actions/runs/${run.id}/jobs`)).body.jobs[0].steps).toHaveLength(3);
});

test("a re-run is a new attempt, and needs an ended run and the right to write", async (world) => {
  const { github, send, openPull } = world;
  await openPull();
  const run = github.recordWorkflowRun(APP, "topic", {
    jobs: [{ name: "test", conclusion: "failure" }, { name: "lint" }],
  });
  const rerun = (options = {}) => send("POST", `${API}/actions/runs/${run.id}/rerun-failed-jobs`, undefined, options);
  const rerunJob = (job) => send("POST", `${API}/actions/jobs/${job.id}/rerun`);
  const [failed] = run.jobs;
  expect(await rerun()).toMatchObject({ status: 403, body: { message: "This workflow is already running" } });
  github.finishJobs(APP, "topic", "success");
  expect((await rerun({ as: "stranger" })).status).toBe(403);
  github.token("owner").lacks = ["actions=write"];
  expect((await rerun()).headers.get("x-accepted-github-permissions")).toBe("actions=write");
  github.token("owner").lacks = [];

  expect((await rerun()).status).toBe(201);
  expect(await rollup(world)).toMatchObject({
    state: "PENDING",
    checks: [{ status: "QUEUED" }, { conclusion: "SUCCESS" }],
  });
  github.finishJobs(APP, "topic", ({ attempt }) => (attempt === 2 ? "success" : "failure"));
  expect((await rollup(world)).state).toBe("SUCCESS");
  expect((await rerun()).body.message).toBe("This workflow run cannot be retried");
  expect((await rerunJob(failed)).body.message).toBe("Only jobs from the current attempt can be re-run");
  expect((await rerunJob(run.jobs[1])).status).toBe(201);
  expect((await send("GET", `${API}/actions/runs/${run.id}`)).body).toMatchObject({ run_attempt: 3, conclusion: null });
});
