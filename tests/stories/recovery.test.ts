import { expect } from "vitest";
import { commit, hang } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest as test, useSandbox } from "../support/world.ts";

const [PULLS, COMMENTS, ISSUES] = ["pulls", "issues/{issue_number}/comments", "issues"].map(
  (path) => `POST /repos/{owner}/{repo}/${path}`,
);

test("of two runs at once the second leaves, and a killed run's lock is free again", async ({
  owner,
  agent,
  ralph,
}) => {
  useSandbox({ ralph });
  await owner.filesReadyIssue("Issue");
  const working = hang();
  agent.does(commit("first.ts"), working);
  const first = ralph.start("run");
  await working.reached;
  expect((await ralph.runs()).stdout).toContain("another run is at work");
  first.kill();
  await first.ended;

  agent.commits("second.ts");
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(1);
  expect(await owner.files(APP, "ralph/1-issue")).toEqual(["README.md", "first.ts", "second.ts"]);
});

test.for([
  ["the pull request", PULLS, false],
  ["the pull request, and without its database", PULLS, true],
  ["the question, and without its database", COMMENTS, true],
])(
  "killed right after %s, the next run only sets the labels",
  async ([_name, route, loses], { owner, agent, ralph, github }) => {
    const issue = await owner.filesReadyIssue("Issue");
    if (route === PULLS) agent.commits("a.ts");
    else agent.asks("Red or blue?", { recommending: "Red" });
    github.intercept(route, { kind: "after", run: () => killed.kill() });
    const killed = ralph.start("run");
    expect((await killed.ended).signal).toBe("SIGKILL");
    if (loses) ralph.losesDatabase();
    await ralph.runs();
    expect(agent.sessions()).toBe(1);
    const posts = [...(await owner.pulls(APP)), ...(await owner.commentsOn(issue))];
    expect([posts.length, await owner.labelsOn(issue)]).toEqual([1, route === PULLS ? [] : ["needs-decision"]]);
  },
);

test("writes that are stored and answered 502, cut-off replies and short rate limits repeat and drop nothing", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  await owner.filesReadyIssue("One");
  const asked = await owner.filesReadyIssue("Two");
  agent.commits("a.ts");
  agent.asks("Red or blue?", { recommending: "Red" });
  const faults = [
    github.intercept("query", { kind: "cut" }),
    github.intercept("query", { kind: "secondary-limit", seconds: 1, status: 200 }),
    github.intercept(PULLS, { kind: "store-then-fail" }),
    github.intercept(ISSUES, { kind: "store-then-fail" }),
    github.intercept(COMMENTS, { kind: "answer", status: 502 }),
    github.intercept(COMMENTS, { kind: "cut" }, { times: 2 }),
  ];
  await ralph.runs();
  expect(faults.map(({ hits }) => hits.length)).toEqual([1, 1, 1, 1, 1, 2]);
  expect(
    [await owner.pulls(APP), await owner.commentsOn(asked), await owner.digests(), await owner.issues(APP)].map(
      ({ length }) => length,
    ),
  ).toEqual([1, 1, 1, 3]);
});

test("a long rate limit ends the run, nothing is sent until it is over, and the finished attempt is then published", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  github.intercept(PULLS, { kind: "primary-limit", seconds: 1800 });
  expect((await ralph.runs()).stdout).toContain("rate limit is used up");
  const requests = github.requests.length;
  await ralph.runs("--now");
  expect(github.requests).toHaveLength(requests);
  clock.advance("31m");
  await ralph.runs();
  expect([agent.sessions(), (await owner.pulls(APP)).length]).toEqual([1, 1]);
});

test("a write that keeps failing is tried again later, without another attempt", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  const issue = await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  github.intercept(PULLS, {
    kind: "answer",
    status: 403,
    body: { message: "Resource not accessible by personal access token" },
  });
  await ralph.failsToRun();
  expect(await owner.digest()).toMatch(/⏸ acme\/app#1 — Issue\nIts work is saved.*Resource not accessible/);
  expect((await ralph.plans()).holds).toMatchObject([{ reason: "job-failing" }]);
  clock.advance("6m");
  await ralph.runs();
  expect([agent.sessions(), (await owner.pulls(APP)).length, await owner.labelsOn(issue)]).toEqual([1, 1, []]);
});

test("a refused push keeps the work, names the fix, and a reply retries only the push", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  github.token("owner").scopes = ["repo"];
  const issue = await owner.filesReadyIssue("Add CI");
  agent.commits(".github/workflows/ci.yml");
  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect((await owner.lastCommentOn(issue)).body).toMatch(
    /GitHub refused the push.*workflow[\s\S]*retries only the push/,
  );

  github.token("owner").scopes = ["repo", "workflow"];
  await owner.comments(issue, "Token mended");
  await ralph.runs();
  expect(agent.sessions()).toBe(1);
  expect(await owner.pulls(APP)).toMatchObject([{ body: expect.stringContaining("Did what the issue asks.") }]);
  expect(await owner.labelsOn(issue)).toEqual([]);
});

test("an issue that is closed or unlabelled during its attempt gets nothing pushed, and the digest says where the commits are", async ({
  owner,
  agent,
  ralph,
}) => {
  const [closed, unlabelled] = [await owner.filesReadyIssue("Closed"), await owner.filesReadyIssue("Unlabelled")];
  agent.does(commit("a.ts"), () => owner.closes(closed), done());
  agent.does(commit("b.ts"), () => owner.unlabels(unlabelled, "ready"), done());
  await ralph.runs();
  expect(await owner.branches(APP)).toEqual(["main"]);
  expect(await owner.digest()).toMatch(
    /issue was closed\.\nThe commits are kept as `\w{12}` in `.*mirrors.*`[\s\S]*`ready` was taken off/,
  );

  await owner.labels(unlabelled, "ready");
  agent.does(done());
  await ralph.runs();
  expect(await owner.files(APP, "ralph/2-unlabelled")).toContain("b.ts");
});
