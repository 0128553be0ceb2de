import { expect } from "vitest";
import { commit, report } from "../support/model/turns.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";

const failing = (name, error) => ({
  name,
  conclusion: "failure",
  log: `${"noise\n".repeat(5000)}Error: ${error} (${Date.now() % 1000} ms)\n##[error]Process completed with exit code 1.\n`,
});
const reasonsOf = async (ralph) => (await ralph.plans()).holds.map(({ reason }) => reason);

test.for([false, true])(
  "red CI gets the log tails of the branch's own failures, and stops when one repeats (fine-grained token: %s)",
  async (fineGrained, { pull, owner, agent, ralph, github }) => {
    github.token("owner").fineGrained = fineGrained;
    const runCi = () =>
      github.recordWorkflowRun(APP, pull.head, {
        jobs: [failing("test", "expected 3"), failing("audit", "BASE-PROBLEM")],
      });
    github.recordWorkflowRun(APP, "main", { jobs: [failing("audit", "BASE-PROBLEM")] });
    github.recordWorkflowRun(APP, "main", { name: "Nightly", jobs: [failing("test", "BASE-PROBLEM")] });
    runCi();
    await owner.setsStatus(APP, pull.head, "pending");
    expect(await reasonsOf(ralph)).toEqual(["ci-pending"]);

    await owner.setsStatus(APP, pull.head, "success");
    agent.commits("fix.ts");
    await ralph.runs();
    expect(agent.lastPrompt()).toMatch(/## Failed check `test`[\s\S]*Error: expected 3/);
    expect(agent.lastPrompt()).not.toContain("BASE-PROBLEM");
    expect(agent.lastPrompt().length).toBeLessThan(20_000);
    expect(await owner.digest()).toMatch(/🔁 .*\nWorked on failing `test`/);

    runCi();
    expect(await reasonsOf(ralph)).toEqual(["ci-repeats"]);

    await owner.comments(pull, "Why is it still red?");
    agent.replies("An off-by-one");
    await ralph.runs();
    expect(agent.lastPrompt()).toMatch(/## Still failing: `test`[\s\S]*Error: expected 3/);
    expect((await owner.lastCommentOn(pull)).body).not.toContain("failing");
  },
);

test("a failure without a log gets ci_rounds attempts, and one that the base shares gets none", async ({
  pull,
  owner,
  agent,
  ralph,
  clock,
}) => {
  agent.finishesEverything();
  for (const branch of ["main", pull.head]) await owner.setsStatus(APP, branch, "failure", { context: "audit" });
  expect(await reasonsOf(ralph)).toEqual(["ci-base-fails"]);
  for (let push = 0; push < 3; push++) {
    await owner.setsStatus(APP, pull.head, "failure", { description: "The build failed" });
    clock.advance("2m");
    await ralph.runs();
  }
  expect(agent.sessions()).toBe(2);
  expect(agent.lastPrompt()).toMatch(/Its log is not available[\s\S]*The build failed/);
  expect(await owner.digest()).toContain("has had its 2 rounds (`review.ci_rounds`)");
});

test("a superseded failure starts nothing, and one that the base has since mended is cured by merging it in", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  const [red, green] = [{ jobs: [failing("test", "flake")] }, { jobs: [{ name: "test", conclusion: "success" }] }];
  for (const result of [red, green]) github.recordWorkflowRun(APP, pull.head, result);
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });

  for (const branch of ["main", pull.head]) github.recordWorkflowRun(APP, branch, red);
  await owner.pushes(APP, "main", { "mended.ts": "\n" });
  github.recordWorkflowRun(APP, "main", green);
  await ralph.runs();
  expect([agent.sessions(), await owner.files(APP, pull.head)]).toEqual([0, ["README.md", "map.ts", "mended.ts"]]);
});

test("a reply to a round that changed nothing gives the agent the log again", async ({
  clock,
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  github.recordWorkflowRun(APP, pull.head, { jobs: [failing("test", "expected 3")] });
  agent.does(report({ outcome: "no_change", summary: "Flaky; run it again." }));
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toMatch(/found nothing to change[\s\S]*Flaky/);
  expect(await owner.digest()).toContain("CI is red (`test`), and ralph has had its try at this commit.");
  github.recordWorkflowRun(APP, pull.head, { jobs: [{ name: "test", conclusion: "success" }] });
  clock.advance("11m");
  expect(await ralph.plans()).toMatchObject({ queue: [{ number: pull.number, kind: "relabel" }], holds: [] });
  github.recordWorkflowRun(APP, pull.head, { jobs: [failing("test", "expected 3")] });
  await owner.comments(pull, "It is not flaky");
  agent.replies("Right", commit("fix.ts"));
  await ralph.runs();
  expect(agent.lastPrompt()).toContain("Error: expected 3");
});

test("a check that never finishes is waited for two hours, and then named", async ({
  pull,
  owner,
  agent,
  ralph,
  clock,
}) => {
  await owner.setsStatus(APP, pull.head, "failure", { context: "test" });
  await owner.setsStatus(APP, pull.head, "pending", { context: "approval" });
  expect((await ralph.runs()).stdout).toContain("CI is red (test). ralph waits up to 2h for approval.");
  clock.advance("110m");
  expect(await reasonsOf(ralph)).toEqual(["ci-pending"]);
  clock.advance("11m");
  agent.commits("fix.ts");
  await ralph.runs();
  expect(await owner.digest()).toContain("Worked on failing `test`, gave up waiting for `approval`.");
});
