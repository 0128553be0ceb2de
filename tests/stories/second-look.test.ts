import { expect } from "vitest";
import { bash, commit, hang, misbehave, planLimit, read, report, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest, test as realTest } from "../support/world.ts";

const BUG = { path: "a.ts", line: 1, problem: "An empty cart gives NaN.", fix: true };
const CHOICE = { path: "a.ts", problem: "The issue also asks for yearly billing.", fix: false };
const finds = (...findings) => report({ findings });

async function arrange({ owner, ralph }, settings = {}) {
  ralph.configure({ review: { second_look: true }, ...settings });
  ralph.configureRepo(APP, { verify: "! grep -rs BROKEN --include='*.ts' ." });
  const issue = await owner.filesReadyIssue("Add totals", "ISSUE-TEXT");
  return async () => {
    await ralph.runs();
    const [pull] = await owner.pulls(APP);
    const { repos } = JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);
    expect([pull.draft, await owner.labelsOn(issue)]).toEqual([false, []]);
    expect(pull.body).toContain(`**Verified:** ralph ran`);
    expect(pull.body).toContain(`on ${pull.sha.slice(0, 7)}`);
    return { ...pull, group: repos[0].pulls[0].group, text: await owner.file(APP, "a.ts", pull.sha) };
  };
}

realTest(
  "a fresh session that can only read gets the issue, the diff and the description",
  async ({ owner, agent, model, ralph }) => {
    const opens = await arrange({ owner, ralph }, { agent: { effort: "high" } });
    agent.commits("a.ts", "THE-CODE\n", { summary: "THE-DESCRIPTION" });
    agent.does(read("a.ts"), write("a.ts", "Overwritten"), bash("touch b.ts"), finds());
    const { body, group, text } = await opens();
    const look = model.sessions[1];
    expect(look.prompt).toMatch(/THE-DESCRIPTION[\s\S]*\+THE-CODE[\s\S]*ISSUE-TEXT/);
    expect(look.requests[0].tools.filter(({ name }) => /Bash|Edit|Write|Web|Task/.test(name))).toEqual([]);
    expect(look.toolResults.slice(0, 3).map(({ failed }) => failed)).toEqual([false, true, true]);
    expect(look.requests[0].output_config.effort).toBe("high");
    expect([group, text]).toEqual(["quick", "THE-CODE\n"]);
    expect(body).toMatch(/A second look found nothing[\s\S]*`claude-.*` at high effort · .* of agent time, \$/);
    expect(await owner.digest()).toContain("verified · second look found nothing");
  },
);

plainTest("a finding marked fix gets one attempt, and nobody looks again", async ({ owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  agent.commits("a.ts", "first\n", { title: "Add totals" });
  agent.does(finds(BUG));
  agent.commits("a.ts", "fixed\n", { title: "Ignored", summary: "Guarded it." });
  const { title, body, group, text } = await opens();
  expect(agent.lastPrompt()).toContain("a.ts:1: An empty cart gives NaN.");
  expect([title, group, text, agent.sessions()]).toEqual(["Add totals", "quick", "fixed\n", 3]);
  expect(body).toMatch(
    /Did what the issue asks[\s\S]*led to a fix, which was not looked at again\.\s+The agent said of its fix: Guarded it/,
  );
});

plainTest("a finding for the owner is shown, and costs no session", async ({ owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  agent.commits("a.ts");
  agent.does(finds(CHOICE));
  const pull = await opens();
  expect([pull.group, agent.sessions()]).toEqual(["care", 2]);

  await owner.comments(pull, "Rename it");
  agent.replies("Renamed", commit("b.ts"));
  await ralph.runs();
  expect((await owner.pull(pull)).body).toMatch(
    /at the earlier commit \w+, found problems that remain:\*\*\n.*yearly billing/,
  );
  expect(agent.sessions()).toBe(3);
});

plainTest("an untrue description is replaced", async ({ owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  agent.commits("a.ts", "first\n", { summary: "Adds tests too." });
  agent.does(finds({ path: "", problem: "There are no tests.", fix: true }));
  agent.does(done({ description: "Adds totals, without tests." }));
  const { body } = await opens();
  expect([body.includes("Adds tests too"), body.includes("without tests")]).toEqual([false, true]);
});

plainTest.for([
  ["fails verify", [commit("a.ts", "BROKEN\n"), done()], "The fix failed `verify`"],
  ["holds a secret", [commit("a.ts", "token-owner\n"), done()], "The fix could not be pushed"],
  ["undoes the change", [bash("git rm -q a.ts && git commit -qm Undo"), done()], "The fix undid the whole change"],
  ["meets the plan's limit", [commit("a.ts", "half\n"), planLimit()], "No fix could be made. The usage gate"],
])("if the fix %s, the version that passed goes out", async ([, turns, why], { owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  agent.commits("a.ts", "first\n");
  agent.does(finds(BUG, CHOICE));
  agent.does(...turns);
  const { body, group, text } = await opens();
  expect([group, text, agent.sessions()]).toEqual(["care", "first\n", 3]);
  expect(body).toMatch(/problems that remain:\*\*\n.*empty cart.*\n.*yearly billing/);
  expect(body).toContain(why);
});

plainTest.for([
  ["crashes", [misbehave({ do: "crash" })], "Claude Code crashed."],
  ["meets the plan's limit", [planLimit()], "The usage gate was closed."],
])("if the second look %s, the pull request opens and says so", async ([, turns, why], { owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  agent.commits("a.ts");
  agent.does(...turns);
  expect((await opens()).body).toContain(`The second look could not run. ${why}`);
  expect(await owner.digest()).toContain("verified · no second look");
});

plainTest(
  "a gate that the work itself has closed does not keep its pull request back",
  async ({ owner, agent, model, ralph }) => {
    askClaudeForUsage({ ralph });
    const opens = await arrange({ owner, ralph });
    agent.does(() => Object.assign(model.usage, { week: 40 }), commit("a.ts"), done());
    expect((await opens()).body).toContain("The second look could not run. The usage gate was closed.");
    expect(agent.sessions()).toBe(1);
  },
);

plainTest("nor does a budget that the work has used up", async ({ owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph }, { agent: { budget_usd: 0.011 } });
  agent.commits("a.ts");
  expect((await opens()).body).toContain("The second look could not run. The agent used up its budget");
});

plainTest.for([
  ["ralph pause", ({ ralph }) => ralph.exitsWith(0, "pause")],
  ["the label", async ({ owner }) => owner.labels(await owner.logIssue(), "paused")],
])(
  "under a pause by %s, the running job finishes without a second look",
  async ([, pauses], { owner, agent, ralph }) => {
    await owner.filesReadyIssue("Waits, and so makes a digest", "After #99");
    await ralph.runs();
    const opens = await arrange({ owner, ralph });
    agent.does(commit("a.ts"), () => pauses({ owner, ralph }), done());
    expect((await opens()).body).toContain("The second look could not run. ralph was paused.");
  },
);

plainTest(
  "an outage while the fix is verified does not keep the version that passed back",
  async ({ owner, agent, ralph, dir }) => {
    const opens = await arrange({ owner, ralph });
    ralph.configureRepo(APP, { setup: `test ! -e ${dir}/outage` });
    agent.commits("a.ts", "first\n");
    agent.does(finds(BUG));
    agent.does(commit("a.ts", "second\n"), bash(`touch ${dir}/outage`), done());
    const { body, text } = await opens();
    expect([text, body]).toEqual(["first\n", expect.stringContaining("No fix could be made. Setup")]);
  },
);

plainTest("after a kill during the second look, only that is done again", async ({ owner, agent, ralph }) => {
  const opens = await arrange({ owner, ralph });
  const looking = hang();
  agent.commits("a.ts");
  agent.does(looking);
  const run = ralph.start("run");
  await looking.reached;
  await run.kill();
  agent.does(finds());
  expect([(await opens()).group, agent.sessions()]).toEqual(["quick", 3]);
});
