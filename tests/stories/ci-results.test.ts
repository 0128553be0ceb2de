import { expect } from "vitest";
import { commit, report } from "../support/model/turns.ts";
import { startPhone } from "../support/phone.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";

const RERUN = /POST .*rerun-failed-jobs/;
const job = (fields) => ({ jobs: [{ name: "test", ...fields }] });
const red = job({ conclusion: "failure", log: "Error: ECONNRESET" });
const flake = () => report({ outcome: "no_change", summary: "The network failed.", flaky: true });
const rerunsOn = (github) => github.requests.filter(({ method, path }) => RERUN.test(`${method} ${path}`));
const summaryOf = async (ralph) => {
  const { queue, holds } = await ralph.plans();
  return [...queue.map(({ kind }) => kind), ...holds.map(({ reason }) => reason)].join(", ");
};

test("a cancelled job is held, and one that ran out of time gets a round", async ({ pull, ralph, agent, github }) => {
  github.recordWorkflowRun(APP, pull.head, job({ cause: "person" }));
  expect((await ralph.plans()).holds).toMatchObject([
    { reason: "ci-no-result", detail: expect.stringContaining("The run was canceled by @owner.") },
  ]);
  github.recordWorkflowRun(APP, pull.head, job({ cause: "timeout", log: "waiting for the lock" }));
  agent.commits("fix.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/Failed check `test`.*waiting for the lock.*ran out of time/s);
});

test("a fine-grained token tells a time-out by how long the job ran", async ({ pull, owner, ralph, github, clock }) => {
  github.token("owner").fineGrained = true;
  await owner.pushes(APP, pull.head, { ".github/workflows/ci.yml": "jobs:\n  test:\n    timeout-minutes: 30\n" });
  for (const [ran, summary] of [
    ["12m", "ci-no-result"],
    ["30m", "revise"],
  ]) {
    github.recordWorkflowRun(APP, pull.head, job({}));
    clock.advance(ran);
    github.finishJobs(APP, pull.head, { cause: "timeout" });
    expect(await summaryOf(ralph)).toBe(summary);
  }
});

test("jobs without steps get a hold and one alert, and cost no round", async ({
  pull,
  owner,
  ralph,
  agent,
  github,
}) => {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url }, review: { ci_rounds: 1 } });
  for (const branch of ["main", pull.head]) github.recordWorkflowRun(APP, branch, job({ cause: "billing" }));
  await ralph.runs();
  expect(await owner.digest()).toMatch(/could not start. GitHub says: `The job was not started.*run it again\]/);

  github.token("owner").fineGrained = true;
  await owner.pushes(APP, pull.head, { "more.ts": "\n" });
  const run = github.recordWorkflowRun(APP, pull.head, job({ cause: "billing" }));
  expect((await ralph.runs()).stdout).toContain("The Actions minutes may be used up");
  expect([agent.sessions(), phone.alerts().length]).toEqual([0, 1]);

  // The base's job never ran, so it does not count as failing too.
  await owner.rerunsFailedJobs(APP, run);
  github.finishJobs(APP, pull.head, "failure");
  expect(await summaryOf(ralph)).toBe("revise");
});

test("a workflow that cannot start gets a round only if the pull request changed one", async ({
  pull,
  owner,
  ralph,
  github,
}) => {
  github.recordWorkflowRun(APP, pull.head, job({ conclusion: "startup_failure" }));
  expect(await summaryOf(ralph)).toBe("ci-not-started");
  await owner.pushes(APP, pull.head, { ".github/workflows/ci.yml": "on: [\n" });
  github.recordWorkflowRun(APP, pull.head, job({ conclusion: "startup_failure" }));
  expect(await summaryOf(ralph)).toBe("revise");
});

test("a flake is run again once for a head, also across a kill and a lost database", async ({
  pull,
  owner,
  ralph,
  agent,
  github,
}) => {
  github.recordWorkflowRun(APP, pull.head, red);
  agent.does(flake());
  github.intercept(RERUN, { kind: "after", run: () => killed.kill() });
  const killed = ralph.start("run");
  expect((await killed.ended).signal).toBe("SIGKILL");
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toContain("GitHub is [running `test` again]");
  expect(await owner.labelsOn(pull)).toEqual([]);

  github.finishJobs(APP, pull.head, "failure");
  ralph.losesDatabase();
  expect((await ralph.plans()).holds).toMatchObject([{ detail: "CI is red (`test`), also after it was run again." }]);
  expect([agent.sessions(), rerunsOn(github).length]).toEqual([1, 1]);
});

test("a flake that has had a second run gets no third", async ({ pull, owner, ralph, agent, github }) => {
  for (let count = 0; count < 2; count++) github.recordWorkflowRun(APP, pull.head, red);
  agent.does(flake());
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toContain("ralph did not run `test` again");
  expect([rerunsOn(github), await owner.labelsOn(pull)]).toEqual([[], ["needs-attention"]]);
});

test("a token that may not run a flake again links to the button, and the label goes once CI is green", async ({
  pull,
  owner,
  ralph,
  agent,
  github,
}) => {
  github.token("owner").lacks = ["actions=write"];
  const run = github.recordWorkflowRun(APP, pull.head, red);
  agent.does(flake());
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toMatch(`/actions/runs/${run.id})`);
  expect((await owner.lastCommentOn(pull)).body).toContain("GitHub did not let ralph run `test` again");
  expect(await owner.labelsOn(pull)).toEqual(["needs-attention"]);

  github.recordWorkflowRun(APP, pull.head, job({ conclusion: "success" }));
  await ralph.runs();
  expect(await owner.labelsOn(pull)).toEqual([]);
  expect(await owner.digest()).not.toContain("Must wait");
});

test("nothing counts that GitHub says of the head before a push", async ({
  pull,
  owner,
  ralph,
  agent,
  github,
  clock,
}) => {
  await owner.pushes(APP, "main", { "README.md": "theirs\n" });
  github.recordWorkflowRun(APP, pull.head, red);
  const catchUp = github.lagHeads(APP);
  agent.does(commit("README.md", "both\n"), done());
  await ralph.runs();
  expect(await owner.digest()).toContain("GitHub does not show the last push yet");
  expect(await owner.digest()).not.toMatch(/conflicts with the base|CI is red|\*\*Held/i);

  clock.advance("16m");
  await ralph.runs();
  expect(await owner.digest()).toContain("GitHub has not shown the last push for over 15m");
  catchUp();
  await ralph.runs();
  expect(await owner.digest()).not.toContain("the last push");
  expect(agent.sessions()).toBe(1);
});
