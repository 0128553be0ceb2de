import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit, costing, hang, misbehave, report, say, together, write } from "../support/model/turns.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest, quickTest, test, useFakeClaude, useLauncher } from "../support/world.ts";

test("a ready issue becomes a verified pull request, and the run ends with a digest", async ({
  owner,
  agent,
  model,
  ralph,
  github,
}) => {
  // The main path takes no shortcut.
  useLauncher({ ralph });
  askClaudeForUsage({ ralph });
  ralph.configureRepo(APP, { setup: "echo made > by-setup.txt", verify: "test -f by-setup.txt && test -f bundle.ts" });
  const issue = await owner.filesReadyIssue("Export a bundle");
  const main = await owner.tip(APP, "main");
  agent.does(
    commit("bundle.ts"),
    () => Object.assign(model.usage, { week: 24 }),
    done({ title: "Export one bundle", summary: "Added `bundle.ts`.", unchecked: ["Safari"] }),
  );
  const { stdout } = await ralph.runs();

  const [pull, ...others] = await owner.pulls(APP);
  expect(others).toEqual([]);
  expect(pull).toMatchObject({
    title: "Export one bundle",
    head: "ralph/1-export-a-bundle",
    base: "main",
    draft: false,
  });
  expect(pull.body).toMatch(/^🤖 ralph \(nightly loop\)\n<!-- ralph .* -->\n\nCloses #1\n\nAdded `bundle.ts`./);
  expect(pull.body).toContain(
    `**Verified:** ralph ran \`test -f by-setup.txt && test -f bundle.ts\` on ${pull.sha.slice(0, 7)}`,
  );
  expect(pull.body).toMatch(/could not check\*\*\n- Safari[\s\S]*of agent time, \$\d/);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "bundle.ts"]);
  expect(await owner.labelsOn(issue)).toEqual([]);
  expect(await owner.tip(APP, "main")).toBe(main);
  expect((await owner.repoLabels(APP)).sort()).toEqual(
    expect.arrayContaining(["backlog", "needs-attention", "needs-decision", "ready"]),
  );

  expect(await owner.digest()).toContain(`✅ acme/app#1 — Export a bundle → [PR #2](${pull.url})`);
  expect(await owner.digest()).toContain(
    "Run ended: nothing left to do.\nUsage: week 20% → 24% (allowance 10 points).",
  );
  expect(await owner.logIssue()).toMatchObject({ title: "Nightly log" });
  expect(github.writes().map(({ route }) => route)).toContain("mutation pinIssue");
  expect(stdout).toContain(pull.url);

  const logs = join(ralph.state, "logs");
  const transcript = readdirSync(logs, { recursive: true }).find((name) => name.endsWith(".jsonl"));
  expect(readFileSync(join(logs, transcript), "utf8")).toContain('"type":"result"');
  expect(readdirSync(join(ralph.state, "workspaces"), { recursive: true })).toHaveLength(1);
});

test("a question parks the issue, and a reply resumes it from the pushed work", async ({ owner, agent, ralph }) => {
  // The second run is a new process, so it knows only what the first has stored.
  useLauncher({ ralph });
  const issue = await owner.filesReadyIssue("Add a paid plan");
  agent.does(
    commit("plans.ts"),
    report({
      outcome: "question",
      summary: "Plans exist.",
      question: "Bill monthly or yearly?",
      recommendation: "Monthly",
      notes: "Prices go in plans.ts",
    }),
  );
  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["needs-decision"]);
  expect((await owner.commentsOn(issue)).map(({ body }) => body)).toEqual([
    expect.stringMatching(
      /Bill monthly or yearly\?[\s\S]*Monthly[\s\S]*Reply \*\*yes\*\*.*To put it off, apply `backlog`/,
    ),
  ]);
  expect(await owner.digest()).toContain("❓ acme/app#1 — Add a paid plan");
  expect(await owner.pulls(APP)).toEqual([]);
  expect(await owner.files(APP, "ralph/1-add-a-paid-plan")).toContain("plans.ts");

  useFakeClaude({ ralph });
  await owner.edits(issue, { title: "Charge money" });
  await owner.comments(issue, "yearly, please");
  agent.commits("billing.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/Bill monthly or yearly\?[\s\S]*yearly, please[\s\S]*Prices go in plans.ts/);
  expect(await owner.pulls(APP)).toMatchObject([{ head: "ralph/1-add-a-paid-plan" }]);
  expect(await owner.files(APP, "ralph/1-add-a-paid-plan")).toEqual(["README.md", "billing.ts", "plans.ts"]);
  expect(await owner.labelsOn(issue)).toEqual([]);
  expect((await owner.digests()).map(({ body }) => body)).toEqual([
    expect.stringMatching(/✅.*1 resolved since.*❓.*\nFollowed up since\./s),
  ]);
});

plainTest(
  "a 👍 or `ready` releases a parked issue, but not a stranger's word, and not under `backlog`",
  async ({ owner, stranger, agent, ralph }) => {
    await owner.changesRepo(APP, { private: false });
    const [liked, relabelled, shelved] = [
      await owner.filesReadyIssue("One"),
      await owner.filesReadyIssue("Two"),
      await owner.filesReadyIssue("Three"),
    ];
    for (let count = 0; count < 3; count++) agent.asks("Red or blue?", { recommending: "Red" });
    await ralph.runs();
    const question = await owner.lastCommentOn(liked);
    await stranger.reacts(question);
    await stranger.comments(relabelled, "Blue!");
    await owner.labels(shelved, "backlog");
    await owner.comments(shelved, "yes");
    expect(await ralph.plans()).toMatchObject({
      queue: [],
      holds: [{ reason: "needs-decision" }, { reason: "needs-decision" }, { reason: "backlog" }],
    });

    await owner.reacts(question);
    await owner.labels(relabelled, "ready");
    agent.finishesEverything();
    await ralph.runs();
    expect((await owner.pulls(APP)).map(({ head }) => head)).toEqual(["ralph/1-one", "ralph/2-two"]);
    expect([await owner.labelsOn(liked), await owner.labelsOn(relabelled)]).toEqual([[], []]);
  },
);

test("every other report, and none, ends in needs-attention with one comment that says why", async ({
  owner,
  agent,
  ralph,
}) => {
  const endings = [
    [[report({ outcome: "no_change", summary: "It exists already." })], /nothing to change[\s\S]*It exists already/],
    [
      [commit("half.ts"), report({ outcome: "blocked", summary: "No database here." })],
      /blocked[\s\S]*No database here[\s\S]*ralph\/2-issue/,
    ],
    [[done()], /said it was done, but committed no change/],
    [[say("I will wait for the build.")], /without a report/],
  ];
  const issues = [];
  for (const [turns] of endings) {
    issues.push(await owner.filesReadyIssue("Issue"));
    agent.does(...turns);
  }
  await ralph.runs();
  for (const [index, issue] of issues.entries()) {
    expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
    expect((await owner.commentsOn(issue)).map(({ body }) => body)).toEqual([expect.stringMatching(endings[index][1])]);
    expect(await owner.digest()).toContain(`⚠️ acme/app#${issue.number} — Issue`);
  }
  expect(await owner.pulls(APP)).toEqual([]);
  expect(await owner.branches(APP)).toEqual(["main", "ralph/2-issue"]);
});

test("at its budget, source is committed and pushed and the rest is named; the next attempt need add nothing", async ({
  owner,
  agent,
  ralph,
}) => {
  ralph.configure({ agent: { budget_usd: 0.2 } });
  const issue = await owner.filesReadyIssue("Big job");
  agent.does(
    commit("first.ts"),
    together(write("src/new.ts", "export {};\n"), write(".env", "KEY=1\n"), write("node_modules/a/index.js", "\n")),
    costing({ output: 40_000 }, bash("ls")),
  );
  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect((await owner.lastCommentOn(issue)).body).toMatch(
    /used up its budget[\s\S]*Not committed[\s\S]*`\.env`[\s\S]*`node_modules\/`/,
  );
  expect(await owner.files(APP, "ralph/1-big-job")).toEqual(["README.md", "first.ts", "src/new.ts"]);

  useFakeClaude({ ralph });
  await owner.comments(issue, "Go on");
  agent.does(done());
  await ralph.runs();
  expect(agent.lastPrompt()).toContain("used up its budget");
  expect(await owner.pulls(APP)).toMatchObject([{ head: "ralph/1-big-job" }]);
});

test("at its timeout the agent is stopped, and what it wrote is pushed", async ({ owner, agent, ralph }) => {
  ralph.configure({ agent: { timeout: "47m" } });
  const issue = await owner.filesReadyIssue("Slow job");
  const working = hang();
  agent.does(write("draft.ts", "export {};\n"), working);
  const run = ralph.startHolding([47 * 60_000], "run");
  await working.reached;
  run.firesTimers();
  expect(await run.ended).toMatchObject({ code: 0 });
  expect((await owner.lastCommentOn(issue)).body).toContain("ran out of time");
  expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  expect(await owner.files(APP, "ralph/1-slow-job")).toContain("draft.ts");
});

test("a crash keeps the work, and the same crash twice in a row closes the gate", async ({ owner, agent, ralph }) => {
  ralph.configure({ agent: { allow: ["Bash(sh crash.sh)"] } });
  await owner.pushes(APP, "main", { "crash.sh": "kill -KILL $(awk '{ print $4 }' /proc/$PPID/stat)\n" });
  const issues = [
    await owner.filesReadyIssue("One"),
    await owner.filesReadyIssue("Two"),
    await owner.filesReadyIssue("Three"),
  ];
  agent.does(write("draft.ts", "export {};\n"), bash("sh crash.sh"));
  agent.does(bash("sh crash.sh"));
  await ralph.failsToRun();
  expect(await Promise.all(issues.map(owner.labelsOn))).toEqual([["needs-attention"], ["needs-attention"], ["ready"]]);
  expect((await owner.lastCommentOn(issues[0])).body).toContain("Claude Code crashed");
  expect(await owner.files(APP, "ralph/1-one")).toContain("draft.ts");
  expect(await owner.digest()).toContain("keeps crashing in the same way");
});

quickTest(
  "a result of unknown shape is a failure, and a process that lingers after its result is not",
  async ({ owner, agent, ralph }) => {
    const [odd, lingering] = [await owner.filesReadyIssue("Odd"), await owner.filesReadyIssue("Lingering")];
    agent.does(commit("a.ts"), misbehave({ do: "print", line: { type: "result", subtype: "new_kind" } }), hang());
    agent.does(commit("b.ts"), misbehave({ do: "linger" }), done());
    await ralph.runs();
    expect([await owner.labelsOn(odd), await owner.labelsOn(lingering)]).toEqual([["needs-attention"], []]);
    expect(await owner.pulls(APP)).toMatchObject([{ head: "ralph/2-lingering" }]);
  },
);

plainTest(
  "an issue whose pull request was closed starts again only when `ready` is applied after that, on a new branch",
  async ({ owner, agent, ralph }) => {
    const issue = await owner.filesReadyIssue("Logo");
    agent.commits("first-try.ts");
    await ralph.runs();
    const [first] = await owner.pulls(APP);
    await owner.labels(issue, "ready");
    await owner.closes(first);
    expect(await ralph.plans()).toMatchObject({ queue: [], holds: [{ number: 1, reason: "pull-closed" }] });

    await owner.unlabels(issue, "ready");
    await owner.labels(issue, "ready");
    agent.commits("second-try.ts");
    await ralph.runs();
    expect(await owner.pulls(APP)).toMatchObject([{ head: "ralph/1-logo-2" }]);
    expect(await owner.files(APP, "ralph/1-logo-2")).toEqual(["README.md", "second-try.ts"]);
  },
);

pullTest(
  "`ready` on an issue with an open pull request continues on that pull request",
  async ({ pull, owner, agent, ralph }) => {
    const issue = { repo: APP, number: 1 };
    await owner.labels(issue, "ready");
    agent.commits("favicon.svg");
    await ralph.runs();
    expect(await owner.pulls(APP)).toHaveLength(1);
    expect(await owner.files(APP, pull.head)).toEqual(["README.md", "favicon.svg", "map.ts"]);
    expect((await owner.lastCommentOn(pull)).body).toContain("Updated from #1");
    expect(await owner.labelsOn(issue)).toEqual([]);
  },
);

plainTest(
  "what the owner does during an attempt counts: a comment answers its question, and a new `ready` brings another attempt",
  async ({ owner, agent, model, ralph }) => {
    ralph.configure({ labels: { ready: "ralph/go", needs_decision: "Needs a word" } });
    const issue = await owner.filesIssue(APP, "Paint it", { labels: ["ralph/go"] });
    agent.asks("Red or blue?", { recommending: "Red", after: [() => owner.comments(issue, "Red, by the way")] });
    const changesTheirMind = async () => {
      await owner.edits(issue, { body: "BLUE after all" });
      await owner.labels(issue, "ralph/go");
    };
    agent.does(commit("red.css"), write("scratch.txt", "\n"), changesTheirMind, done());
    agent.does(commit("blue.css"), () => owner.comments(issue, "And green"), done());
    await ralph.runs();
    expect(model.sessions.map(({ prompt }) => /BLUE after all|Red, by the way/.exec(prompt)?.[0])).toEqual([
      undefined,
      "Red, by the way",
      "BLUE after all",
    ]);
    expect([(await owner.pulls(APP)).length, await owner.labelsOn(issue)]).toEqual([1, []]);
    expect(await owner.digest()).toContain("Kept from the agent: 1 comment made on the issue during the attempt.");
  },
);

plainTest(
  "`ready` in place of the question's label accepts the recommendation at any hour, and the work resumes on the new base",
  async ({ owner, agent, ralph, clock }) => {
    const issue = await owner.filesReadyIssue("Page");
    agent.asks("Red or blue?", { recommending: "Red", after: [commit("page.ts")] });
    await ralph.runs();
    clock.advance("14h");
    await owner.pushes(APP, "main", { "schema.sql": "\n" });
    await owner.unlabels(issue, "needs-decision");
    await owner.labels(issue, "ready");
    agent.does(bash("cp schema.sql seen.sql"), commit("red.css"), done());
    await ralph.runs();
    expect(agent.lastPrompt()).toContain("go with your recommendation");
    expect(await owner.pulls(APP)).toMatchObject([
      { body: expect.stringContaining("committed by ralph**\n- `seen.sql`") },
    ]);
  },
);
