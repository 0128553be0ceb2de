import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const summaryOf = ({ queue, holds }) =>
  [...queue, ...holds].map(({ number, kind, reason }) => `#${number} ${kind ?? reason}`);

test("only ralph's own pull requests are asked for their status", async ({ owner, ralph, github }) => {
  for (const branch of ["one", "two", "ralph/9"]) {
    await owner.pushes(APP, branch, { "new.txt": branch });
    await owner.opensPull(APP, branch, { title: branch });
  }
  await owner.setsStatus(APP, "ralph/9", "failure");
  github.switches.graphqlWorkLimits = { pullStatuses: 1 };
  const before = github.requests.length;
  expect(summaryOf(await ralph.plans())).toEqual(["#3 revise"]);
  const listings = github.requests.slice(before).filter(({ body }) => body?.query?.includes("viewer {"));
  expect(listings.map(({ body }) => /mergeable|statusCheckRollup/.test(body.query))).toEqual([false]);
});

test.for([false, true])(
  "queries that are too much are halved, stay so, and grow back (time-out: %s)",
  async (timesOut, { owner, ralph, github, clock }) => {
    const issues = [];
    for (let count = 0; count < 12; count++) issues.push(await owner.filesReadyIssue("Issue"));
    github.fillWithComments(issues[0], "owner", 20);
    const plan = async () => {
      clock.advance("1m");
      const before = github.requests.length;
      expect(await ralph.plans()).toMatchObject({ queue: { length: 12 }, holds: [] });
      const queries = github.requests.slice(before).map(({ body }) => body?.query ?? "");
      return queries
        .filter((query) => query.includes("viewer {"))
        .map((query) => /issues\(first: (\d+)/.exec(query)[1]);
    };
    github.switches.graphqlWorkLimits = { nodes: 11, timesOut };
    expect(await plan()).toEqual(["100", "50", "25", "13", "7"]);
    expect(await plan()).toEqual(["7"]);
    github.switches.graphqlWorkLimits = {};
    clock.advance("1h");
    expect(await plan()).toEqual(["13"]);
  },
);

test("the events of a deleted label are skipped, in both forms that GitHub gives them", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  const first = await owner.filesReadyIssue("First");
  agent.commits("a.txt");
  await ralph.runs();
  const [log, [pull], second] = [await owner.logIssue(), await owner.pulls(APP), await owner.filesReadyIssue("Second")];
  const awaited = await owner.filesIssue(APP, "Awaited");
  const third = await owner.filesReadyIssue("Third", `After #${awaited.number}`);
  await owner.comments(pull, "Why?");
  await owner.labels(log, "paused");
  for (const form of ["null-label", "null-node"] as const) {
    github.switches.deletedLabels = form;
    clock.advance("2h");
    for (const item of [first, log, pull, second, awaited]) await owner.labels(item, "bug");
    await owner.deletesLabel(APP, "bug");
    expect(summaryOf(await ralph.plans()), form).toEqual([
      `#${third.number} dependency-open`,
      `#${pull.number} paused`,
      `#${second.number} paused`,
    ]);
  }
});

test("an issue that cannot be read holds only itself", async ({ owner, ralph, github }) => {
  const issues = [];
  for (let count = 0; count < 3; count++) issues.push(await owner.filesReadyIssue("Issue"));
  const { nodeId } = github.issue(issues[1]);
  const body = { data: null, errors: [{ message: "Something went wrong" }] };
  const asksForIt = (request) => JSON.stringify(request.body ?? "").includes(nodeId);
  github.intercept(asksForIt, { kind: "answer", status: 200, body }, { times: 100 });
  expect(summaryOf(await ralph.plans())).toEqual(["#1 implement", "#3 implement", "#2 unreadable"]);
});

test("a `ready` that the timeline does not show yet stays on, during a job and after it", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  const issue = await owner.filesReadyIssue("Choose");
  agent.asks("Red or blue?", { recommending: "Red" });
  await ralph.runs();
  await owner.comments(issue, "Blue");
  let catchUp = () => {};
  const approveAgain = async () => {
    catchUp = github.freezeTimeline(issue);
    await owner.labels(issue, "ready");
  };
  agent.does(approveAgain, commit("blue.txt"), done());
  await ralph.runs();
  clock.advance("1m");
  expect(summaryOf(await ralph.plans())).toEqual(["#1 timeline-late"]);
  expect(await owner.labelsOn(issue)).toContain("ready");

  catchUp();
  expect(summaryOf(await ralph.plans())).toEqual(["#1 implement"]);
});
