import { expect } from "vitest";
import { bash, commit, report, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, test, useFakeClaude } from "../support/world.ts";

const settingsOf = ({ model, requests }) => `${/haiku|sonnet|opus/.exec(model)} ${requests[0].output_config?.effort}`;
const filesWith = (owner, title, ...labels) => owner.filesIssue(APP, title, { labels: [...labels, "ready"] });

test("labels choose the model and the effort for an issue and its pull request, and a repair goes one level up", async ({
  owner,
  agent,
  model,
  ralph,
}) => {
  ralph.configure({ agent: { model: "opus", effort: "low" } });
  ralph.configureRepo(APP, { verify: "test ! -e broken" });
  const issue = await filesWith(owner, "Issue", "Ralph:Sonnet", "ralph:effort-medium");
  expect((await ralph.exitsWith(0, "why", `${APP}#${issue.number}`)).stdout).toContain(
    "Chosen by label: sonnet, medium effort.",
  );
  agent.commits("broken");
  agent.does(bash("git mv broken a.ts && git commit -qm Mend"), done());
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.body).toMatch(/Chosen by label: `sonnet`, medium effort.*at medium effort · .* at high effort/s);

  for (const label of [null, "ralph:opus"]) {
    if (label) await owner.labels(pull, label);
    await owner.comments(pull, "Why?");
    agent.replies("Because");
    await ralph.runs();
  }
  expect(model.sessions.map(settingsOf)).toEqual(["sonnet medium", "sonnet high", "sonnet medium", "opus medium"]);
});

test("by day only ralph:now starts, an urgent issue is next on the board, and other labels are held or ignored", async ({
  owner,
  stranger,
  agent,
  model,
  ralph,
  clock,
}) => {
  clock.advance("16h");
  await owner.addsCollaborator(APP, "stranger", "triage");
  const plain = await filesWith(owner, "Plain");
  await stranger.labels(plain, "ralph:now", "ralph:opus");
  await filesWith(owner, "Urgent", "urgent");
  await filesWith(owner, "Costly", "ralph:fable");
  await filesWith(owner, "At once", "ralph:now");
  agent.finishesEverything();
  await ralph.runs();
  expect((await owner.pulls(APP)).map(({ title }) => title)).toEqual(["At once"]);
  const { body: board } = await owner.logIssue();
  expect(board).toMatch(/`ralph:fable` means nothing to ralph.*`ralph:opus`/);
  expect(board).toMatch(/What you can do from a phone.*\]\(\S+\/acme\/app\/labels\?q=ralph\)/s);
  expect((await ralph.exitsWith(0, "why", `${APP}#1`)).stdout).toMatch(/Ignored.*ralph:now, ralph:opus/);

  useFakeClaude({ ralph });
  const boards = [];
  agent.does(async () => boards.push((await owner.logIssue()).body), commit("a.ts"), done());
  await ralph.runs("--now");
  expect(boards[0]).toMatch(/Running\n.*Urgent · new issue, `urgent`/);
  expect(model.sessions.map(({ prompt }) => /```text\n(.*)/.exec(prompt)[1])).toEqual(["At once", "Urgent", "Plain"]);
});

test("ralph:plan proposes from a read-only session, a reply gets another plan, and a 👍 starts the work", async ({
  owner,
  agent,
  model,
  ralph,
}) => {
  const issue = await filesWith(owner, "Issue", "ralph:plan");
  agent.does(write("a.ts", "\n"), report({ outcome: "done", summary: "Use a queue." }));
  await ralph.runs();
  expect(model.sessions[0].requests[0].tools.map(({ name }) => name).join()).not.toMatch(/Bash|Write|Edit/);
  expect((await owner.lastCommentOn(issue)).body).toMatch(/Plan\*\*\n\nUse a queue\.[\s\S]*👍.*starts the work/);
  expect([await owner.branches(APP), await owner.labelsOn(issue)]).toEqual([
    ["main"],
    ["ralph:plan", "needs-decision"],
  ]);

  useFakeClaude({ ralph });
  await owner.comments(issue, "yes, but with no new dependency");
  agent.does(report({ outcome: "done", summary: "Use a plain array." }));
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/^# Plan.*no new dependency/s);

  await owner.reacts(await owner.lastCommentOn(issue));
  agent.asks("Which name?", { recommending: "Backlog" });
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/^# Implement.*Use a plain array.*accepted the last plan/s);

  await owner.comments(issue, "yes");
  agent.commits("a.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/^# Implement.*Use a plain array/s);
  expect([(await owner.pulls(APP)).length, await owner.labelsOn(issue)]).toEqual([1, []]);
});

test("what the agent noticed becomes links that open a backlog issue, and ralph files none", async ({
  owner,
  agent,
  ralph,
}) => {
  ralph.configure({ labels: { backlog: "some day" } });
  await owner.filesReadyIssue("Issue");
  const follow_ups = [
    {
      title: "Dates (UTC) & @zones] are wrong",
      body: "See `date.ts`, says @someone. Fixes #1 ![x](http://x.example/)",
    },
    { title: "Long", body: "日本語".repeat(3000) },
    ...["Third", "Fourth"].map((title) => ({ title, body: "" })),
  ];
  agent.commits("a.ts", "\n", { follow_ups });
  await ralph.runs();

  const links = [...(await owner.pulls(APP))[0].body.matchAll(/^- \[.*\]\((\S+\/acme\/app\/issues\/new\S+)\)$/gm)].map(
    ([, url]) => url,
  );
  expect(links.map((url) => url.length <= 2000)).toEqual([true, true, true]);
  const { title, body, labels } = Object.fromEntries(new URL(links[0]).searchParams);
  expect([title.replaceAll("\u200b", ""), labels]).toEqual([follow_ups[0].title, "some day"]);
  expect(body).toMatch(/^See `date.ts`.*\n\nNoticed during the work on #1\.$/);
  expect(body).not.toMatch(/@someone|Fixes #1|!\[/);
  expect((await owner.issues(APP)).map((it) => it.title)).toEqual(["Issue", "Nightly log"]);
});

test("the agent is told which files ralph's other pull requests change", async ({ owner, agent, ralph }) => {
  await owner.pushes(APP, "ralph/9-one", { "src/a b.ts": "\n", "c.ts": "\n" });
  await owner.opensPull(APP, "ralph/9-one");
  for (const title of ["Two", "Three"]) await owner.filesReadyIssue(title);
  agent.commits("d.ts");
  agent.commits("e.ts");
  await ralph.runs();
  const [one, two] = await owner.pulls(APP);
  expect(agent.lastPrompt()).toContain(`#${one.number}: c.ts, src/a b.ts\n#${two.number}: d.ts\n`);
});

plainTest(
  "a model that was taken out of agent.models is not used for a revision",
  async ({ owner, agent, model, ralph }) => {
    ralph.configure({ agent: { model: "haiku" } });
    await filesWith(owner, "Issue", "ralph:opus");
    agent.commits("a.ts");
    await ralph.runs();
    ralph.configure({ agent: { models: ["sonnet"] } });
    await owner.comments((await owner.pulls(APP))[0], "Why?");
    agent.replies("Because");
    await ralph.runs();
    expect(model.sessions.map((it) => /haiku|opus/.exec(it.model)[0])).toEqual(["opus", "haiku"]);
  },
);
