import { expect } from "vitest";
import { APP } from "../support/scene.ts";
import { askClaudeForUsage, plainTest as test } from "../support/world.ts";

const names = (entries) => entries.map(({ repo, number }) => `${repo}#${number}`);
const reasons = ({ holds }) => Object.fromEntries(holds.map(({ number, repo, reason }) => [number ?? repo, reason]));

test("the queue is oldest first across repos, and a dry run writes nothing and starts nothing", async ({
  owner,
  ralph,
  github,
  agent,
}) => {
  const site = await owner.createsRepo("acme/site");
  ralph.configureRepo(site);
  await owner.createsLabel(site, "Ready");
  await owner.filesIssue(site, "First", { labels: ["Ready"] });
  await owner.filesReadyIssue("Second \u001b[2J");
  await owner.filesIssue(site, "Third", { labels: ["Ready"] });
  await owner.filesIssue(APP, "Unlabelled");
  await owner.labels(await owner.filesReadyIssue("Taken back"), "backlog");
  await owner.labels(await owner.filesIssue(APP, "Released", { labels: ["backlog"] }), "ready");

  expect(await ralph.plans()).toEqual({
    queue: [
      [site, 1],
      [APP, 1],
      [site, 2],
      [APP, 4],
    ].map(([repo, number]) => ({ repo, number, kind: "implement" })),
    holds: [{ repo: APP, number: 3, reason: "backlog", detail: "It is in the backlog. Apply `ready` to release it." }],
  });
  const { stdout } = await ralph.runs("--dry-run", "https://github.com/ACME/app.git");
  expect(stdout).toBe(
    "Queue:\n  1. implement acme/app#1 — Second\n  2. implement acme/app#4 — Released\nHeld:\n  acme/app#3 — Taken back\n     It is in the backlog. Apply ready to release it.\n",
  );
  expect(github.writes()).toEqual([]);
  expect(agent.sessions()).toBe(0);
});

test("every page is read, and a batch that GitHub gives up on is halved", async ({ owner, ralph, github }) => {
  for (let count = 0; count < 105; count++) await owner.filesReadyIssue("Issue");
  for (const name of ["acme/b", "acme/c", "acme/d"]) ralph.configureRepo(await owner.createsRepo(name));
  await owner.filesReadyIssue("Last", "", "acme/d");
  github.switches.graphqlRepoLimit = 2;
  const { queue } = await ralph.plans();
  expect(queue).toHaveLength(106);
  expect(names(queue.slice(-2))).toEqual(["acme/app#105", "acme/d#1"]);
  expect(JSON.stringify(github.requests.map(({ path, body }) => [path, body]))).not.toMatch(/search/i);
});

test("a missing, archived, read-only or failing repo is reported once, and the others go on", async ({
  owner,
  stranger,
  ralph,
  github,
  agent,
}) => {
  const archived = await owner.createsRepo("acme/old");
  await owner.changesRepo(archived, { archived: true });
  const foreign = await stranger.createsRepo("theirs");
  const broken = await owner.createsRepo("acme/broken");
  await owner.filesReadyIssue("Never read", "", broken);
  for (const name of ["acme/gone", archived, foreign, broken]) ralph.configureRepo(name);
  const asksAbout = (id) => (request) => JSON.stringify(request.body ?? "").includes(id);
  github.intercept(
    asksAbout(github.issue({ repo: broken, number: 1 }).nodeId),
    { kind: "answer", status: 403 },
    { times: 100 },
  );
  await owner.filesReadyIssue("Still done");
  agent.finishesEverything();

  const result = JSON.parse((await ralph.failsToRun("--json")).stdout);
  expect(reasons(result)).toEqual({
    "acme/gone": "repo-missing",
    [archived]: "repo-archived",
    [foreign]: "repo-unusable",
    [broken]: "repo-unreadable",
  });
  expect(await owner.pulls(APP)).toHaveLength(1);
  expect(await owner.digest()).toMatch(/\*\*acme\/gone\*\*: It does not exist[\s\S]*\*\*acme\/old\*\*: It is archived/);
  const writes = github.writes().length;
  await ralph.failsToRun();
  expect(github.writes()).toHaveLength(writes);
});

test("a repo whose setup fails is held with a growing delay, changes no label, and is told once", async ({
  owner,
  ralph,
  agent,
  clock,
}) => {
  ralph.configureRepo(APP, { setup: "echo Error: no such registry; seq 500; exit 3", setup_env: ["NPM_TOKEN"] });
  ralph.configureRepo(await owner.createsRepo("acme/site"));
  const issues = [await owner.filesReadyIssue("One"), await owner.filesReadyIssue("Two")];
  await owner.filesReadyIssue("Elsewhere", "", "acme/site");
  agent.finishesEverything();
  await ralph.failsToRun();
  expect(await owner.pulls("acme/site")).toHaveLength(1);

  clock.advance("6m");
  await ralph.failsToRun();
  clock.advance("6m");
  expect(reasons(await ralph.plans())).toEqual({ 1: "repo-failing", 2: "repo-failing" });
  expect(await Promise.all(issues.map(owner.labelsOn))).toEqual([["ready"], ["ready"]]);
  expect(
    (await owner.digest()).match(
      /⏸ acme\/app\n.*exit code 3; NPM_TOKEN is not set.*: `Error: no such registry 1 2 3`/g,
    ),
  ).toHaveLength(1);

  ralph.configureRepo(APP, { setup: "true" });
  await ralph.runs("--now");
  expect(await owner.pulls(APP)).toHaveLength(2);
});

test("each kind of dependency holds with its own reason, or lets the issue start", async ({ owner, ralph }) => {
  const site = await owner.createsRepo("acme/site", { private: true });
  const target = async (finish = async (_issue) => {}) => {
    const issue = await owner.filesIssue(site, "Target");
    await finish(issue);
    return `acme/site#${issue.number}`;
  };
  const pull = async (branch, finish) => {
    await owner.pushes(site, branch, { [branch]: "x" });
    const opened = await owner.opensPull(site, branch);
    await finish(opened);
    return opened.url;
  };
  const [open, closed] = [await owner.filesIssue(site, "Open"), await owner.filesIssue(site, "Closed")];
  await owner.closes(closed);
  const cases = [
    [await target(), "dependency-open"],
    [await target(owner.closes), undefined],
    [await target((issue) => owner.closes(issue, "not_planned")), "dependency-not-planned"],
    [await target((issue) => owner.closesAsDuplicate(issue, open)), "dependency-open"],
    [await target((issue) => owner.closesAsDuplicate(issue, closed)), undefined],
    [await pull("merged", owner.merges), undefined],
    [await pull("dropped", owner.closes), "dependency-unmerged"],
    ["#999", "dependency-missing"],
    ["acme/nowhere#1", "dependency-missing"],
    ["# 12", "dependency-unclear"],
    ["#12", "dependency-cycle"],
  ];
  for (const [reference] of cases) await owner.filesReadyIssue("Waits", `Intro\r\n\r\nAfter ${reference}\r\n`);
  await owner.filesIssue(APP, "Closes the circle", { body: "Depends on #11" });
  await owner.marksBlocked(await owner.filesReadyIssue("Blocked natively"), open);
  await owner.marksBlocked(await owner.filesReadyIssue("No longer blocked"), closed);

  const plan = await ralph.plans();
  expect(cases.map((_, index) => reasons(plan)[index + 1])).toEqual(cases.map(([, reason]) => reason));
  expect(reasons(plan)[13]).toBe("dependency-open");
  expect(plan.queue.map(({ number }) => number)).toEqual([2, 5, 6, 14]);
  expect(plan.holds.find(({ number }) => number === 4).detail).toBe("Waits for acme/site#1.");
});

test("a merged ralph pull request satisfies a dependency though its issue stays open, and the next starts from the new base", async ({
  owner,
  ralph,
  agent,
  github,
}) => {
  github.repo(APP).autoClose = false;
  github.switches.oldSchema = true;
  await owner.filesReadyIssue("Schema");
  await owner.filesReadyIssue("Page", "After #1");
  agent.commits("schema.sql");
  await ralph.runs();
  expect(await owner.digest()).toMatch(/\*\*Held\*\*\n- \[acme\/app#2\]\(.*\) — Page: Waits for acme\/app#1\./);

  await owner.merges((await owner.pulls(APP))[0], "squash");
  agent.commits("page.ts");
  await ralph.runs();
  expect(await owner.files(APP, "ralph/2-page")).toEqual(["README.md", "page.ts", "schema.sql"]);
  expect(await owner.digest()).not.toContain("Held");
});

test("the window holds new issues but not answers, and --now skips it", async ({
  owner,
  ralph,
  agent,
  clock,
  model,
}) => {
  askClaudeForUsage({ ralph });
  const asked = await owner.filesReadyIssue("Asked");
  agent.asks("Red or blue?", { recommending: "Red" });
  await ralph.runs();
  clock.advance("12h");
  await owner.filesReadyIssue("New");
  const probes = model.counts.probes;
  expect((await ralph.runs()).stdout).toContain("Waits for the window, which opens Wed 18:00.");
  expect(model.counts.probes).toBe(probes);

  await owner.comments(asked, "yes");
  expect(await ralph.plans()).toMatchObject({ queue: [{ number: 1 }], holds: [{ number: 3, reason: "window" }] });
  expect(names((await ralph.plans("--now")).queue)).toEqual(["acme/app#1", "acme/app#3"]);
});

test("an issue whose label came off is not started, whatever the listing or the last poll said", async ({
  owner,
  ralph,
  agent,
  github,
}) => {
  const [stale, late] = [await owner.filesReadyIssue("Stale"), await owner.filesReadyIssue("Late")];
  github.freezeListing(stale);
  await owner.unlabels(stale, "ready");
  github.intercept("POST /repos/{owner}/{repo}/labels", { kind: "before", run: () => owner.unlabels(late, "ready") });
  await ralph.runs();
  expect(await owner.labelsOn(late)).toEqual([]);
  expect(agent.sessions()).toBe(0);
});
