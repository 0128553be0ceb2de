import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit } from "../support/model/turns.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const ODD_ANSWER = { kind: "answer", status: 422, body: { message: "Something odd" } };
const opensPullFor =
  (number) =>
  ({ method, path, body }) =>
    method === "POST" && path.endsWith("/pulls") && body.head.startsWith(`ralph/${number}-`);
const ALWAYS = { times: 100 };

test("an error that nobody foresaw holds only its issue, and parks it at the third try", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  const issue = await owner.filesReadyIssue("Odd");
  await owner.filesReadyIssue("Other");
  github.intercept(opensPullFor(1), ODD_ANSWER, ALWAYS);
  agent.finishesEverything();
  await ralph.failsToRun();
  expect((await owner.pulls(APP)).map(({ head }) => head)).toEqual(["ralph/2-other"]);
  for (const wait of ["6m", "11m"]) {
    expect(await owner.labelsOn(issue)).toEqual(["ready"]);
    clock.advance(wait);
    await ralph.failsToRun();
  }
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect((await owner.lastCommentOn(issue)).body).toMatch(/could not publish the work.*Something odd/);

  github.clearIntercepts();
  await owner.comments(issue, "Try again");
  await ralph.runs();
  expect([agent.sessions(), (await owner.pulls(APP)).length, await owner.labelsOn(issue)]).toEqual([2, 2, []]);
});

test("an outage does not use up the tries for an error of the issue's own", async ({ owner, agent, ralph, github }) => {
  const issue = await owner.filesReadyIssue("Issue");
  github.intercept(opensPullFor(1), { ...ODD_ANSWER, status: 503 }, ALWAYS);
  agent.commits("a.ts");
  for (let tries = 0; tries < 2; tries++) await ralph.failsToRun("--now");
  github.clearIntercepts();
  github.intercept(opensPullFor(1), ODD_ANSWER, ALWAYS);
  await ralph.failsToRun("--now");
  expect(await owner.labelsOn(issue)).toEqual(["ready"]);
});

test("if the comment is what GitHub refuses, the label and the digest have to do", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  const issue = await owner.filesReadyIssue("Issue");
  github.intercept(({ write, path }) => write && path.endsWith("/issues/1/comments"), ODD_ANSWER, ALWAYS);
  agent.asks("Which?", { recommending: "This" });
  for (let tries = 0; tries < 3; tries++) await ralph.failsToRun("--now");
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect(await owner.digest()).toMatch(/⚠️ acme\/app#1.*\nralph could not report the result.*Something odd/);
  expect((await ralph.plans()).queue).toEqual([]);
});

test.for([
  ["closing its issue", (owner, issue) => owner.closes(issue), "the issue was closed"],
  ["taking `ready` off", (owner, issue) => owner.unlabels(issue, "ready"), "`ready` was taken off"],
])("%s ends a job that waits for its next try", async ([, withdraws, why], { owner, agent, ralph, github }) => {
  const issue = await owner.filesReadyIssue("Issue");
  github.intercept(opensPullFor(1), ODD_ANSWER, ALWAYS);
  agent.commits("a.ts");
  await ralph.failsToRun();
  await withdraws(owner, issue);
  await ralph.runs();
  expect(await owner.digest()).toContain(`Dropped, because ${why}.`);
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
});

test("after a refusal that holds for the whole repo, no session starts, and the mended address is used", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
  home,
}) => {
  const setsAddress = (email) => writeFileSync(join(home, ".gitconfig"), `[user]\nname = owner\nemail = ${email}\n`);
  setsAddress("owner@example.com");
  github.user("owner").privateEmail = "owner@example.com";
  const first = await owner.filesReadyIssue("One");
  for (const title of ["Two", "Three"]) await owner.filesReadyIssue(title);
  agent.does(commit("a.ts"), bash("git commit --amend --signoff --no-edit"), commit("b.ts"), done());
  agent.finishesEverything();
  await ralph.runs();
  clock.advance("24h");
  await ralph.runs();
  expect([agent.sessions(), (await owner.commentsOn(first)).length]).toEqual([1, 1]);
  expect((await ralph.plans()).holds.map(({ reason }) => reason)).toEqual([
    "needs-attention",
    "repo-failing",
    "repo-failing",
  ]);

  setsAddress("1+owner@users.noreply.github.com");
  clock.advance("11m");
  await ralph.runs();
  expect([agent.sessions(), (await owner.pulls(APP)).length, await owner.labelsOn(first)]).toEqual([3, 3, []]);
  const log = github.git(APP, "log", "--format=%ae %ce %b", "main..ralph/1-one");
  expect([log.includes("owner@example.com"), log.match(/1\+owner@/g).length]).toEqual([false, 5]);
});

test("without the right to open pull requests, only the first issue is paid for", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  github.token("owner").lacks = ["pull_requests=write"];
  const first = await owner.filesReadyIssue("One");
  await owner.filesReadyIssue("Two");
  agent.finishesEverything();
  await ralph.failsToRun();
  clock.advance("24h");
  await ralph.failsToRun();
  expect(agent.sessions()).toBe(1);

  await owner.closes(first);
  expect((await ralph.plans()).queue).toMatchObject([{ number: 1 }, { number: 2 }]);
});

pullTest(
  "a pull request that enters the merge queue just before the push keeps its head, and the work waits",
  async ({ pull, owner, agent, ralph, github }) => {
    await owner.comments(pull, "Add b");
    agent.replies("Added", commit("b.ts"));
    github.intercept("git push refs", { kind: "before", run: () => owner.enqueues(pull) });
    await ralph.runs();
    expect([(await owner.pull(pull)).sha, await owner.labelsOn(pull)]).toEqual([pull.sha, []]);
    expect((await ralph.plans()).holds).toMatchObject([{ number: 2, reason: "merge-queue" }]);

    await owner.dequeues(pull);
    await ralph.runs();
    expect([agent.sessions(), await owner.files(APP, pull.head)]).toEqual([1, ["README.md", "b.ts", "map.ts"]]);
  },
);
