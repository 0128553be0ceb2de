// What the agent may add to its report: warnings, parts left undone, labels and pictures.
import { expect } from "vitest";
import { bash, commit, report } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, test as realTest } from "../support/world.ts";

const test = plainTest.extend({
  groups: async ({ ralph }, use) => {
    ralph.configureRepo(APP, { verify: "true" });
    await use(async () =>
      JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout).repos[0].pulls.map(({ group }) => group),
    );
  },
});

const LEFT = { remaining: ["Refunds", "Invoices"] };

test("the agent sets only listed labels, and care that comes with an answer stays through later reports", async ({
  owner,
  agent,
  ralph,
  groups,
}) => {
  ralph.configure({ review: { labels: ["bug", "docs"] } });
  await owner.filesReadyIssue("Bill");
  agent.commits("a.ts", "a\n", { labels: ["Bug", "automerge", "ready"] });
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(agent.lastPrompt()).toContain('["bug","docs"]');
  expect([await owner.labelsOn(pull), await groups()]).toEqual([["bug"], ["quick"]]);

  await owner.comments(pull, "Did you run it?");
  agent.does(report({ outcome: "no_change", summary: "No.", care: "It was never run. cc @someone" }));
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toContain("**The agent asks for care:** It was never run.");
  await owner.comments(pull, "Add b");
  agent.replies("Added", commit("b.ts"));
  await ralph.runs();
  expect((await owner.pull(pull)).body).toContain("**The agent asks for care:** It was never run. cc @\u200bsomeone");
  expect(await groups()).toEqual(["care"]);
});

test("merging a part leaves the issue open and parked, releases nothing, and a reply gets the rest done", async ({
  owner,
  agent,
  ralph,
  groups,
  github,
}) => {
  const issue = await owner.filesReadyIssue("Bill");
  const next = await owner.filesReadyIssue("Report", "After #1");
  agent.does(commit("a.ts", "a\n", "Charge cards\n\nFixes #1"), done(LEFT));
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.body).toMatch(/\nPart of #1\n[\s\S]*Not done, so #1 stays open\*\*\n- Refunds\n- Invoices/);
  expect(github.git(APP, "log", "-1", "--format=%B", pull.sha)).toContain("Charge cards\n\nPart of #1");
  expect([await groups(), pull.draft, /closes/i.test(pull.body)]).toEqual([["care"], false, false]);

  await owner.merges(pull);
  await ralph.runs();
  expect([github.issue(issue).state, await owner.labelsOn(issue)]).toEqual(["open", ["needs-attention"]]);
  expect((await owner.lastCommentOn(issue)).body).toMatch(/#3 does only part of this.*\n- Refunds\n- Invoices/);
  expect((await ralph.plans()).holds).toMatchObject([
    { number: issue.number, detail: expect.stringContaining("only part") },
    { number: next.number, reason: "dependency-open" },
  ]);

  await owner.comments(issue, "Go on");
  agent.commits("b.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toContain("- Refunds");
  const rest = (await owner.pulls(APP)).find(({ number }) => number !== pull.number);
  expect([rest.body.includes("\nCloses #1\n"), await owner.labelsOn(issue)]).toEqual([true, []]);
  await owner.merges(rest);
  expect((await ralph.plans()).queue).toMatchObject([{ number: next.number }]);
});

test("a part releases nothing even if the owner takes the label off", async ({ owner, agent, ralph, groups: _ }) => {
  const issue = await owner.filesReadyIssue("Bill");
  await owner.filesReadyIssue("Report", "After #1");
  agent.commits("a.ts", "a\n", LEFT);
  await ralph.runs();
  await owner.merges((await owner.pulls(APP))[0]);
  await owner.unlabels(issue, "needs-attention");
  expect(await ralph.plans()).toMatchObject({ queue: [], holds: [{ reason: "dependency-open" }] });
});

test("the issue and the first line follow what revisions leave undone", async ({ owner, agent, ralph, groups }) => {
  const issue = await owner.filesReadyIssue("Bill");
  agent.does(commit("a.ts", "a\n", "Closes #1"), done());
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  const revises = async (...turns) => {
    await owner.comments(pull, `Change ${agent.sessions()}`);
    agent.does(...turns);
    await ralph.runs();
    return [/^(Closes|Part of) #1$/m.exec((await owner.pull(pull)).body)[1], await owner.labelsOn(issue)];
  };
  const parked = ["Part of", ["needs-attention"]];
  expect(await revises(commit("b.ts"), done(LEFT))).toEqual(parked);
  expect((await owner.pull(pull)).body).toContain(`${pull.sha.slice(0, 7)} may close the issue`);
  expect(await revises(commit("c.ts"), done())).toEqual(parked);
  expect(await revises(report({ outcome: "no_change", summary: "Yes.", remaining: [] }))).toEqual(parked);
  expect(await owner.commentsOn(issue)).toHaveLength(1);
  expect(await revises(commit("d.ts"), done({ remaining: [] }))).toEqual(["Closes", []]);
  expect(await groups()).toEqual(["quick"]);
});

test("care that came with a question reaches the pull request of the next job", async ({
  owner,
  agent,
  ralph,
  groups,
}) => {
  const issue = await owner.filesReadyIssue("Bill");
  agent.does(
    commit("a.ts"),
    report({ outcome: "question", summary: "So far", question: "Monthly?", care: "It moves money." }),
  );
  await ralph.runs();
  await owner.comments(issue, "yes");
  agent.commits("b.ts");
  await ralph.runs();
  expect([await groups(), (await owner.pulls(APP))[0].body]).toEqual([
    ["care"],
    expect.stringContaining("It moves money."),
  ]);
});

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SAVE = `require("fs").writeFileSync(process.argv[2], Buffer.from("${PNG}", "base64"));\n`;
const folderIn = (prompt) => /save them in (\S+)/.exec(prompt)[1];
const named = (...files) =>
  done({ pictures: files.map((file) => ({ file, caption: `Of ${file.split("/").at(-1)}` })) });

realTest(
  "a screenshot that the agent saves outside the checkout is shown in the pull request",
  async ({ owner, agent, ralph, github }) => {
    await owner.filesReadyIssue("Restyle");
    agent.does(
      commit("shot.cjs", SAVE),
      ({ prompt }) => bash(`node shot.cjs ${folderIn(prompt)}/home.png`),
      ({ prompt }) => named(`${folderIn(prompt)}/home.png`),
    );
    await ralph.runs();
    expect(github.uploads).toMatchObject([{ type: "image/png", bytes: Buffer.from(PNG, "base64") }]);
    expect((await owner.pulls(APP))[0].body).toContain(`![Of home.png](${github.uploads[0].url})`);
  },
);

test("only four pictures count, and one with a secret or a failed upload holds nothing back", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  await owner.filesReadyIssue("Restyle");
  github.intercept("POST /user-attachments/assets", { kind: "answer", status: 404 });
  const prepare = ({ prompt }) =>
    bash(`cd ${folderIn(prompt)}; echo ${PNG} | base64 -d | tee a.png > b.png; echo token-owner >> b.png`);
  agent.does(commit("a.ts"), prepare, named("b.png", ...Array(5).fill("a.png")));
  await ralph.runs();
  expect(github.uploads).toHaveLength(2);
  expect((await owner.pulls(APP))[0].body).toMatch(
    /It holds a secret[\s\S]*The upload failed[\s\S]*Not shown: 2 more pictures/,
  );
});
