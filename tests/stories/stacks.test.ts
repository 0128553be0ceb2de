import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { buildsChain, CHAIN, DIAMOND, filesChain, filesOf, forcedPushes } from "../support/stack-world.ts";
import { quickTest as test } from "../support/world.ts";

const TWO = CHAIN.slice(0, 2);
const THREE = CHAIN.slice(0, 3);

/** The owner has `lower` revised. That costs one session, and git takes the change to `upper`, which is verified again. */
async function expectRevisionCarriedUp(scene, lower, upper) {
  const { owner, agent, ralph } = scene;
  const sessions = agent.sessions();
  await owner.comments(lower, "Add a note.");
  agent.replies("Added.", commit("note.txt"));
  await ralph.runs();
  const now = await owner.pull(upper);
  expect(await owner.files(APP, now.head)).toContain("note.txt");
  expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`, "s"));
  expect([now.draft, await owner.commentsOn(upper), agent.sessions()]).toEqual([true, [], sessions + 1]);
  expect([forcedPushes(scene), await ralph.plans()]).toEqual([[], { queue: [], holds: [] }]);
}

test.for([
  ["a chain of five", CHAIN, ["rebase", "squash", "merge", "squash", "merge"], "1\n2\n3\n4\n5\n"],
  ["a diamond", DIAMOND, ["rebase", "squash", "merge", "squash"], "1\n2\n4\n"],
  // A rebase replays the lower commits too, so GitHub refuses it once the base has changed what those wrote.
  ["a chain with no shared file", THREE, ["rebase", "rebase", "rebase"], null],
] as const)(
  "%s is built in one run, and follows each merge by day with no session",
  { timeout: 240_000 },
  async ([, shape, methods, list], { scene, owner, agent, ralph, clock }) => {
    const pulls = await buildsChain(scene, shape, { hasList: list !== null });
    expect(pulls.map(({ base, draft }) => [base, draft])).toEqual(shape.map((_, index) => ["main", index > 0]));

    clock.advance("16h");
    for (const [index, pull] of pulls.entries()) {
      const now = await owner.pull(pull);
      expect([now.draft, now.body.includes("Builds on")]).toEqual([false, false]);
      expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`));
      expect((await filesOf(scene, pull)).filter((path) => path.startsWith("step"))).toEqual([`step-${index + 1}.txt`]);
      await owner.merges(pull, methods[index]);
      if (index % 3 !== 0) await owner.deletesBranch(APP, pull.head);
      await ralph.runs();
    }
    const steps = shape.map((_, index) => `step-${index + 1}.txt`);
    expect(await owner.files(APP)).toEqual(["README.md", ...(list ? ["list.txt"] : []), ...steps]);
    if (list) expect(await owner.file(APP, "list.txt")).toBe(list);
    expect([agent.sessions(), forcedPushes(scene)]).toEqual([shape.length, []]);
    expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
  },
);

test("a stacked pull request says what it builds on, is shown in one chain, and gets a revision from below", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  const [first, second, third] = await buildsChain(scene, THREE);
  expect(agent.lastPrompt()).toContain(`#${first.number}, #${second.number}`);
  expect(third.body).toMatch(
    new RegExp(
      `Builds on #${first.number}, #${second.number}\\.\\*\\* It stays a draft.*/compare/${second.sha}\\.\\.\\.`,
    ),
  );
  const review = JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);
  expect(review.repos[0].pulls).toMatchObject([
    { group: "quick", builds_on: [], files: 3, collides_with: [] },
    { group: "quick", builds_on: [first.number], files: 3, collides_with: [] },
    { group: "quick", builds_on: [first.number, second.number], files: 2, additions: 2, collides_with: [] },
  ]);
  for (const text of [await owner.digest(), (await owner.logIssue()).body])
    expect(text).toMatch(/A chain of 3.*Step 1.*Step 2.*Step 3/s);
  await expectRevisionCarriedUp(scene, second, third);
});

test("past the limit of `stack`, the rest waits", async ({ scene, owner, ralph }) => {
  await filesChain(scene, THREE, { stack: 1 });
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(2);
  expect((await ralph.plans()).holds[0].detail).toMatch(/built on 2 unmerged pull requests, and `stack` is 1/);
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

test("a revision in one side of a diamond is carried up to the top", async ({ scene }) => {
  const [, side, , top] = await buildsChain(scene, DIAMOND);
  await expectRevisionCarriedUp(scene, side, top);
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
