import { expect } from "vitest";
import { person } from "../support/github/person.ts";
import { commit } from "../support/model/turns.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";

const inline = (body, fields = {}) => ({ path: "map.ts", line: 2, body, ...fields });
const own = (comments) => comments.filter(({ body }) => body.startsWith("🤖"));

test("a new attempt learns why each earlier pull request was closed, also without the database", async ({
  pull,
  owner,
  stranger,
  agent,
  ralph,
  github,
  clock,
}) => {
  const issue = { repo: APP, number: 1 };
  await owner.changesRepo(APP, { private: false });
  await owner.addsCollaborator(APP, "colleague");
  await person(github, "colleague").reviews(pull, { body: "IN-REVIEW", comments: [inline("ON-A-LINE")] });
  await stranger.comments(pull, "BACKDOOR");
  await owner.closes(pull);
  await owner.comments(pull, "AFTER-CLOSING");
  clock.advance("1m");
  await owner.labels(issue, "ready");
  agent.commits("list.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(
    /#2, was closed without merging[\s\S]*Closes #1[\s\S]*IN-REVIEW[\s\S]*colleague wrote on `map.ts`, line 2:\n```text\nON-A-LINE/,
  );
  expect(agent.lastPrompt()).toContain("AFTER-CLOSING");
  expect(agent.lastPrompt()).not.toContain("BACKDOOR");
  expect(await owner.digest()).toMatch(/1 comment by stranger/);

  const [second] = (await owner.pulls(APP)).filter(({ number }) => number !== pull.number);
  await owner.comments(second, "NOR-A-LIST");
  await owner.closes(second);
  await owner.deletesBranch(APP, second.head);
  clock.advance("1m");
  await owner.labels(issue, "ready");
  ralph.losesDatabase();
  // The night on which the loss is found counts as spent.
  await ralph.runs();
  clock.advance("24h");
  agent.commits("set.ts");
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/AFTER-CLOSING[\s\S]*NOR-A-LIST/);
});

test("assent and commands start nothing, and a reply under a bot's finding brings the finding and its range", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  const bot = person(github, "coderabbitai[bot]");
  const range = { start_line: 1 };
  const removed = { path: "README.md", line: 1, side: "LEFT" };
  const { comments } = await bot.reviews(pull, {
    comments: [inline("FINDING", range), inline("REMOVED", removed), inline("Harmless")],
  });
  for (const text of ["@coderabbitai review", "/retest", "LGTM", "👍"]) await owner.comments(pull, text);
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });

  for (const comment of comments) await owner.repliesInThread(comment, "Fix this");
  await bot.editsComment(comments[2], "SWAPPED");
  await owner.pushes(APP, pull.head, { "map.ts": "const b = 1;\nconst map = new Map();\n" });
  agent.replies("Done");
  await ralph.runs();
  const prompt = agent.lastPrompt();
  expect(prompt).toMatch(
    /`map.ts`, lines 1 to 2 \(the code there has changed since\):[^#]*\+const a = 1;[^#]*untrusted.*\n```text\nFINDING/,
  );
  expect(prompt).toMatch(/`README.md`, line 1 of the file before this pull request[^#]*\n-# app/);
  expect(prompt).not.toContain("SWAPPED");
  expect(prompt.match(/^## Feedback/gm)).toHaveLength(3);
  expect(await owner.digest()).toContain("1 comment by coderabbitai");
});

test("a listed bot that answers every reply gets two rounds, also across a lost database", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  ralph.configure({ trust: ["copilot-helper[bot]"] });
  const bot = person(github, "copilot-helper[bot]");
  const [finding] = (await bot.reviews(pull, { comments: [inline("Use a Set")] })).comments;
  for (let round = 1; round <= 2; round++) {
    agent.replies("A Map is right");
    await ralph.runs();
    await bot.repliesInThread(finding, "Are you sure?");
  }
  expect(await owner.digest()).not.toContain("Copilot comment");
  ralph.losesDatabase();
  clock.advance("24h");
  expect(await ralph.plans()).toMatchObject({
    queue: [],
    holds: [{ reason: "copilot-cap", detail: expect.stringContaining("`copilot-helper[bot]` has had its 2 rounds") }],
  });
});

test("Copilot's suppressed findings are answered in the conversation", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  const body =
    "OVERVIEW\n\n<details>\n<summary>Suppressed comments (1)</summary>\n\n**map.ts:2**\n* Use a Set\n</details>";
  await person(github, "copilot-pull-request-reviewer[bot]").reviews(pull, { body, comments: [inline("Rename it")] });
  agent.replies("Checked");
  await ralph.runs();
  expect(agent.lastPrompt()).not.toContain("OVERVIEW");
  expect((await owner.lastCommentOn(pull)).body).toMatch(/> .*Use a Set.*\n\nChecked/);
  expect(await owner.digest()).toContain("Went through 2 Copilot comments");
});

test("500 comments are all answered with few writes, and stay settled without the database", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  await owner.reviews(pull, { comments: Array.from({ length: 60 }, (_, index) => inline(`Inline ${index}`)) });
  github.fillWithComments(pull, "owner", 440);
  const before = github.writes().length;
  agent.replies("Done", commit("b.ts"));
  await ralph.runs();
  expect(github.writes().length - before).toBeLessThan(70);
  const posts = own([...(await owner.commentsOn(pull)), ...(await owner.inlineCommentsOn(pull))]);
  expect(new Set(posts.flatMap(({ body }) => body.match(/Done \(\d+\)/g))).size).toBe(500);
  ralph.losesDatabase();
  expect([agent.sessions(), await ralph.plans()]).toEqual([1, { queue: [], holds: [] }]);
});
