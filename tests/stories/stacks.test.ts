import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { buildsChain, CHAIN, DIAMOND, filesChain, filesOf, forcedPushes, plantChain } from "../support/stack-world.ts";
import { plainTest as test } from "../support/world.ts";

const TWO = CHAIN.slice(0, 2);

/** The owner has `lower` revised. That costs one session, and git takes the change to each of `above`, which is verified again. */
async function expectRevisionCarriedUp(scene, lower, ...above) {
  const { owner, agent, ralph } = scene;
  const sessions = agent.sessions();
  await owner.comments(lower, "Add a note.");
  agent.replies("Added.", commit("note.txt"));
  await ralph.runs();
  for (const upper of above) {
    const now = await owner.pull(upper);
    expect(await owner.files(APP, now.head)).toContain("note.txt");
    expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`, "s"));
    expect([now.draft, await owner.commentsOn(upper), agent.sessions()]).toEqual([true, [], sessions + 1]);
  }
  expect([forcedPushes(scene), await ralph.plans()]).toEqual([[], { queue: [], holds: [] }]);
}

/** The owner merges each pull request by day, in the way given for it. ralph readies the next with no session. */
async function expectMergesFollowed(scene, pulls, methods) {
  const { owner, agent, ralph, clock } = scene;
  const sessions = agent.sessions();
  clock.advance("16h");
  for (const [index, pull] of pulls.entries()) {
    const now = await owner.pull(pull);
    expect([now.draft, now.body.includes("Builds on")]).toEqual([false, false]);
    expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`));
    expect((await filesOf(scene, pull)).filter((path) => path.startsWith("step"))).toEqual([`step-${index + 1}.txt`]);
    await owner.merges(pull, methods[index]);
    if (index < 3) await owner.deletesBranch(APP, pull.head);
    await ralph.runs();
  }
  expect([agent.sessions(), forcedPushes(scene)]).toEqual([sessions, []]);
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
}

/** The agent, the pull requests, the review plan and the board all know what builds on what. */
async function expectChainShown({ owner, agent, ralph }, pulls) {
  const [first, second, third, fourth] = pulls;
  expect(agent.lastPrompt()).toContain(`#${first.number}, #${second.number}, #${third.number}, #${fourth.number}`);
  expect(third.body).toMatch(
    new RegExp(
      `Builds on #${first.number}, #${second.number}\\.\\*\\* It stays a draft.*/compare/${second.sha}\\.\\.\\.`,
    ),
  );
  const review = JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);
  expect(review.repos[0].pulls.slice(0, 3)).toMatchObject([
    { group: "quick", builds_on: [], files: 3, collides_with: [] },
    { group: "quick", builds_on: [first.number], files: 3, additions: 2, collides_with: [] },
    { group: "quick", builds_on: [first.number, second.number], files: 2, collides_with: [] },
  ]);
  for (const text of [await owner.digest(), (await owner.logIssue()).body])
    expect(text).toMatch(/A chain of 5.*Step 1.*Step 2.*Step 3.*Step 4.*Step 5/s);
}

const stepFiles = (pulls) => pulls.map((_, index) => `step-${index + 1}.txt`);

test("a chain of five is built in one run, and follows each kind of merge", { timeout: 240_000 }, async ({ scene }) => {
  const { owner, agent } = scene;
  const pulls = await buildsChain(scene, CHAIN);
  expect(pulls.map(({ base, draft }) => [base, draft])).toEqual(CHAIN.map((_, index) => ["main", index > 0]));
  await expectChainShown(scene, pulls);
  await expectMergesFollowed(scene, pulls, ["rebase", "squash", "merge", "squash", "merge"]);
  expect(await owner.files(APP)).toEqual(["README.md", "list.txt", ...stepFiles(pulls)]);
  expect([await owner.file(APP, "list.txt"), agent.sessions()]).toEqual(["1\n2\n3\n4\n5\n", 5]);
});

test("a diamond follows a revision in the middle, and each kind of merge", { timeout: 240_000 }, async ({ scene }) => {
  const { owner } = scene;
  const pulls = await buildsChain(scene, DIAMOND);
  expect(pulls.map(({ base, draft }) => [base, draft])).toEqual(DIAMOND.map((_, index) => ["main", index > 0]));
  await expectRevisionCarriedUp(scene, pulls[1], pulls[3]);
  await expectMergesFollowed(scene, pulls, ["rebase", "squash", "merge", "squash"]);
  expect(await owner.files(APP)).toEqual(["README.md", "list.txt", "note.txt", ...stepFiles(pulls)]);
  expect(await owner.file(APP, "list.txt")).toBe("1\n2\n4\n");
});

test("a chain follows a revision at the bottom, and can be rebased all the way", async ({ scene, owner }) => {
  // A rebase replays the lower commits too, so GitHub refuses it once the base has changed what those wrote.
  // These steps therefore share no list.
  const pulls = await plantChain(scene, [
    { "step-1.txt": "1\n", "scaffold.txt": "old\n" },
    { "step-2.txt": "2\n" },
    { "step-3.txt": "3\n", "scaffold.txt": null },
  ]);
  await expectRevisionCarriedUp(scene, ...pulls);
  await expectMergesFollowed(scene, pulls, ["rebase", "rebase", "rebase"]);
  expect(await owner.files(APP)).toEqual(["README.md", "note.txt", ...stepFiles(pulls)]);
});

test("two pull requests that conflict are not built on", async ({ scene, owner, agent, ralph }) => {
  await filesChain(scene, [[], [], [1, 2]]);
  agent.commits("README.md", "one\n");
  agent.commits("README.md", "two\n");
  await ralph.runs();
  expect(agent.sessions()).toBe(2);
  expect((await ralph.plans()).holds).toMatchObject([{ number: 3, detail: expect.stringContaining("README.md") }]);
  expect(await owner.pulls(APP)).toHaveLength(2);
});

test("where drafts are not available, the title and the body warn", async ({ scene, owner, ralph, github }) => {
  github.repo(APP).draftsSupported = false;
  const [lower, upper] = await buildsChain(scene, TWO);
  expect(upper.title).toBe(`[Also merges #${lower.number}] Step 2`);
  expect(upper.body).toContain(`Merging this also merges #${lower.number}.`);
  await owner.merges(lower, "rebase");
  await ralph.runs();
  expect(await owner.pull(upper)).toMatchObject({ title: "Step 2", body: expect.not.stringContaining("also merges") });
});
