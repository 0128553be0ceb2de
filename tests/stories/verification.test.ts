import { expect } from "vitest";
import { bash, commit, costing, report, write } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest, test } from "../support/world.ts";

const VERIFY = "if grep -rs BUG --include='*.ts' .; then exit 1; fi";

test("a failed verification gets one fresh repair attempt, with the output and what is left of the budget", async ({
  owner,
  agent,
  ralph,
}) => {
  ralph.configureRepo(APP, { verify: VERIFY });
  await owner.filesReadyIssue("Issue");
  agent.does(costing({ output: 10_000 }, commit("a.ts", "BUG here\n")), done({ summary: "All tests pass." }));
  agent.commits("a.ts", "fine\n", { summary: "Removed the bug." });
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/^# Repair[\s\S]*and \$24\.\d\d[\s\S]*a\.ts:BUG here/);
  const [pull] = await owner.pulls(APP);
  expect(pull.draft).toBe(false);
  expect(pull.body).toMatch(
    new RegExp(`All tests pass[\\s\\S]*Verified:.* on ${pull.sha.slice(0, 7)}[\\s\\S]*Repaired.*Removed the bug`),
  );
});

plainTest(
  "what still fails opens as a draft with needs-attention, and leaves draft once a reply has it mended",
  async ({ owner, agent, ralph }) => {
    ralph.configureRepo(APP, { verify: VERIFY });
    const issue = await owner.filesReadyIssue("Issue");
    agent.commits("a.ts", "BUG\n");
    agent.asks("May the word stay?", { recommending: "Delete it", after: [commit("a.ts", "BUG still\n")] });
    await ralph.runs();
    const [pull] = await owner.pulls(APP);
    expect(pull).toMatchObject({ draft: true, body: expect.stringMatching(/Verification failed[\s\S]*BUG still/) });
    expect(pull.body).toContain("May the word stay? Recommended: Delete it");
    expect([agent.sessions(), await owner.labelsOn(issue)]).toEqual([2, ["needs-attention"]]);
    expect(await owner.digest()).toContain(`⚠️ acme/app#1 — Issue → [PR #2](${pull.url})\nVerification failed.`);
    expect(await owner.digest()).toContain("1 file · failed `verify`, and is a draft");

    await owner.comments(issue, "Just delete that word");
    agent.commits("a.ts", "fine\n");
    await ralph.runs();
    expect(await owner.pulls(APP)).toMatchObject([
      { draft: false, body: expect.not.stringContaining("Verification failed") },
    ]);
    expect(await owner.labelsOn(issue)).toEqual([]);
  },
);

plainTest(
  "a failure that the base has too is reported, and not paid for with a repair",
  async ({ owner, agent, ralph }) => {
    ralph.configureRepo(APP, { verify: VERIFY });
    await owner.pushes(APP, "main", { "old.ts": "BUG\n" });
    const issue = await owner.filesReadyIssue("Issue");
    agent.commits("a.ts");
    await ralph.runs();
    expect(await owner.pulls(APP)).toMatchObject([
      { draft: false, body: expect.stringContaining("Not verified: the base fails too") },
    ]);
    expect([agent.sessions(), await owner.labelsOn(issue)]).toEqual([1, []]);
  },
);

plainTest(
  "verify sees only what is committed, a repair waits for the gate, and a repo without drafts still gets its pull request",
  async ({ owner, agent, model, ralph, github, clock }) => {
    askClaudeForUsage({ ralph });
    github.repo(APP).draftsSupported = false;
    await owner.pushes(APP, "main", { ".gitignore": "local.txt\n" });
    ralph.configureRepo(APP, { verify: "test ! -f a.ts || test -f local.txt" });
    const issue = await owner.filesReadyIssue("Issue");
    agent.does(write("local.txt", "\n"), commit("a.ts"), () => Object.assign(model.usage, { fiveHour: 90 }), done());
    await ralph.runs();
    expect([await owner.pulls(APP), await owner.labelsOn(issue)]).toEqual([[], ["ready"]]);

    model.usage.fiveHour = 5;
    clock.advance("61m");
    agent.does(bash("ls"), report({ outcome: "blocked", summary: "It needs a local file." }));
    await ralph.runs();
    expect(await owner.pulls(APP)).toMatchObject([
      { draft: false, body: expect.stringContaining("Verification failed") },
    ]);
    expect(await owner.labelsOn(issue)).toEqual(["needs-attention"]);
  },
);

plainTest(
  "the body follows the repo's template, and revisions keep it current around the owner's edits",
  async ({ owner, agent, ralph }) => {
    ralph.configureRepo(APP, { verify: VERIFY });
    await owner.pushes(APP, "main", { ".github/PULL_REQUEST_TEMPLATE.md": "## Motivation\r\n\r\n## Risk\r\n" });
    await owner.filesReadyIssue("Issue");
    agent.commits("a.ts", "\n", { summary: "## Motivation\n\nSpeed.\n\n## Risk\n\nLow." });
    await ralph.runs();
    expect(agent.lastPrompt()).toMatch(/pull request template[\s\S]*## Motivation/);
    const [pull] = await owner.pulls(APP);
    const edited = `${pull.body.replace("Low.", "Low, says the owner.").replace("<details>", "Tried it on my phone.\n\n<details>")}\n\nShip on Friday.`;
    await owner.edits(pull, { body: edited.replaceAll("\n", "\r\n") });
    await owner.comments(pull, "Add b");
    agent.replies("Added", commit("b.ts"));
    await ralph.runs();

    const { body, sha } = await owner.pull(pull);
    for (const text of [
      "## Risk\n\nLow, says the owner.",
      "Tried it on my phone.",
      "Ship on Friday.",
      `- ${sha.slice(0, 7)}: addressed 1 comment`,
    ])
      expect(body).toContain(text);
    expect(body.match(/Verified:.* on (\w+)/g)).toEqual([expect.stringContaining(sha.slice(0, 7))]);
  },
);
