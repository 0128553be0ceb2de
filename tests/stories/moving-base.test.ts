import { expect } from "vitest";
import { commit, planLimit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest } from "../support/world.ts";

/** main has a file of data, which `purges` force-pushes away, and a later commit. */
const test = plainTest.extend({
  data: async ({ owner, ralph }, use) => {
    ralph.configure({ review: { settle: 0 } });
    ralph.configureRepo(APP, { verify: "true" });
    const sha = await owner.pushes(APP, "main", { "customers.csv": "Private\n" });
    await owner.pushes(APP, "main", { "later.ts": "\n" });
    const isIn = async (branch) => (await owner.commits(APP, branch)).some((it) => it.sha === sha);
    await use({ isIn, purges: async () => void (await owner.dropsCommit(APP, "main", sha)) });
  },
});

async function expectRebuilt(owner, data) {
  const [pull] = await owner.pulls(APP);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "a.ts", "later.ts"]);
  expect(await data.isIn(pull.head)).toBe(false);
  expect(pull.body).toContain(`on ${pull.sha.slice(0, 7)}, and it passed`);
}

test("saved work is rebuilt without what was force-pushed off the base", async ({
  owner,
  agent,
  ralph,
  clock,
  data,
}) => {
  await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts"), data.purges, planLimit());
  await ralph.runs();
  clock.advance("192h");
  agent.does(done());
  await ralph.runs("--now");
  await expectRebuilt(owner, data);
});

test("work that changes the purged file is parked, and a reply starts from the base", async ({
  owner,
  agent,
  ralph,
  data,
}) => {
  const issue = await owner.filesReadyIssue("Issue");
  agent.does(commit("customers.csv", "Private, and sorted\n"), data.purges, done());
  await ralph.runs();
  expect([await owner.branches(APP), await owner.labelsOn(issue)]).toEqual([["main"], ["needs-attention"]]);
  expect((await owner.lastCommentOn(issue)).body).toContain("history was rewritten");

  await owner.comments(issue, "Go on without it");
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.files(APP, "ralph/1-issue")).toEqual(["README.md", "a.ts", "later.ts"]);
});

test("an open pull request that holds purged commits is parked with no session, until it is rebased", async ({
  owner,
  agent,
  ralph,
  clock,
  data,
}) => {
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await data.purges();
  ralph.losesDatabase();
  await ralph.runs();
  expect(await ralph.plans()).toMatchObject({ queue: [], holds: [{ number: 2, reason: "removed-commits" }] });
  expect(await owner.labelsOn(pull)).toEqual(["needs-attention"]);
  expect((await owner.commentsOn(pull)).map(({ body }) => body)).toEqual([
    expect.stringContaining("Merging it would bring them back"),
  ]);
  expect(await owner.digest()).toMatch(/Must wait[\s\S]*would bring back commits that were removed/);

  await owner.pushes(APP, pull.head, { "a.ts": "\n" }, { from: "main", force: true });
  await owner.comments(pull, "Rebased. Now add b");
  clock.advance("24h");
  agent.replies("Added", commit("b.ts"));
  await ralph.runs();
  expect([agent.sessions(), await data.isIn(pull.head), await owner.labelsOn(pull)]).toEqual([2, false, []]);
});

test.for([
  ["loses a commit", (_owner, data) => data.purges()],
  ["gets a wholly new history", (owner) => owner.pushes(APP, "main", { "new.ts": "\n" }, { from: null, force: true })],
])(
  "when the base %s, an issue with a saved branch is parked, and the others go on",
  async ([, rewrites], { owner, agent, ralph, data }) => {
    const saved = await owner.filesReadyIssue("Saved");
    agent.asks("Which?", { recommending: "This", after: [commit("a.ts")] });
    await ralph.runs();
    await rewrites(owner, data);
    await owner.comments(saved, "yes");
    await owner.filesReadyIssue("Other");
    agent.commits("b.ts");
    await ralph.runs();
    expect((await owner.pulls(APP)).map(({ head }) => head)).toEqual(["ralph/3-other"]);
    expect([agent.sessions(), await owner.labelsOn(saved)]).toEqual([2, ["needs-attention"]]);
    expect((await owner.lastCommentOn(saved)).body).toMatch(/history was rewritten[\s\S]*Delete the branch/);

    await owner.deletesBranch(APP, "ralph/1-saved");
    await owner.comments(saved, "Deleted");
    agent.commits("c.ts");
    await ralph.runs();
    expect([(await owner.pulls(APP)).length, await data.isIn("ralph/1-saved")]).toEqual([2, false]);
  },
);

test("the pull request follows a base that is renamed, and rewritten, during the session", async ({
  owner,
  agent,
  ralph,
  data,
}) => {
  await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts"), data.purges, async () => void (await owner.renamesBranch(APP, "main", "trunk")), done());
  await ralph.runs();
  expect(await owner.pulls(APP)).toMatchObject([{ base: "trunk" }]);
  await expectRebuilt(owner, data);
});

test("a pull request that is moved to an older branch during a session holds no removed commit", async ({
  owner,
  agent,
  ralph,
}) => {
  await owner.pushes(APP, "release", { "release.ts": "\n" });
  await owner.pushes(APP, "main", { "later.ts": "\n" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await owner.comments(pull, "Add b");
  const moves = async () => void (await owner.rest("PATCH", `/repos/${APP}/pulls/${pull.number}`, { base: "release" }));
  agent.replies("Added", commit("b.ts"), moves);
  await ralph.runs();
  expect(await owner.files(APP, pull.head)).toContain("b.ts");
  expect([await owner.labelsOn(pull), (await ralph.plans()).holds]).toEqual([[], []]);
});
