import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { buildsChain, CHAIN, DIAMOND, filesChain, filesOf, forcedPushes } from "../support/stack-world.ts";
import { quickTest, test } from "../support/world.ts";

const TWO = CHAIN.slice(0, 2);
const THREE = CHAIN.slice(0, 3);

quickTest.for([
  ["chain", "merge", false],
  ["chain", "squash", true],
  ["chain", "rebase", false],
  ["diamond", "merge", true],
  ["diamond", "squash", false],
  ["diamond", "rebase", true],
] as const)(
  "a %s is built in one run, and follows each %s by day with no session (branches deleted: %s)",
  { timeout: 240_000 },
  async ([name, method, deletes], { scene, owner, agent, ralph, clock }) => {
    const shape = name === "chain" ? CHAIN : DIAMOND;
    // A rebase replays the lower commits too, so GitHub refuses it once the base has changed what those wrote.
    const hasList = method !== "rebase";
    const pulls = await buildsChain(scene, shape, { hasList });
    expect(pulls.map(({ base, draft }) => [base, draft])).toEqual(shape.map((_, index) => ["main", index > 0]));

    clock.advance("16h");
    for (const [index, pull] of pulls.entries()) {
      const now = await owner.pull(pull);
      expect([now.draft, now.body.includes("Builds on")]).toEqual([false, false]);
      expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`));
      expect((await filesOf(scene, pull)).filter((path) => path.startsWith("step"))).toEqual([`step-${index + 1}.txt`]);
      await owner.merges(pull, method);
      if (deletes) await owner.deletesBranch(APP, pull.head);
      await ralph.runs();
    }
    const steps = shape.map((_, index) => `step-${index + 1}.txt`);
    expect(await owner.files(APP)).toEqual(["README.md", ...(hasList ? ["list.txt"] : []), ...steps]);
    if (hasList) expect(await owner.file(APP, "list.txt")).toBe(name === "chain" ? "1\n2\n3\n4\n5\n" : "1\n2\n4\n");
    expect([agent.sessions(), forcedPushes(scene)]).toEqual([shape.length, []]);
    expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
  },
);

test("a stacked pull request says what it builds on, and the plan and the board show one chain", async ({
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
});

quickTest.for([
  [0, /^Waits for acme\/app#1\.$/, 1],
  [1, /built on 2 unmerged pull requests, and `stack` is 1/, 2],
] as const)("with stack: %i the rest waits", async ([stack, detail, open], { scene, owner, ralph }) => {
  await filesChain(scene, THREE, { stack });
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(open);
  expect((await ralph.plans()).holds[0]).toMatchObject({ reason: "dependency-open", detail });
});

quickTest("two pull requests that conflict are not built on", async ({ scene, owner, agent, ralph }) => {
  await filesChain(scene, [[], [], [1, 2]]);
  agent.commits("README.md", "one\n");
  agent.commits("README.md", "two\n");
  await ralph.runs();
  expect(agent.sessions()).toBe(2);
  expect((await ralph.plans()).holds).toMatchObject([{ number: 3, detail: expect.stringContaining("README.md") }]);
  expect(await owner.pulls(APP)).toHaveLength(2);
});

quickTest.for([
  ["chain", CHAIN.slice(0, 4), 2],
  ["diamond", DIAMOND, 3],
] as const)(
  "a revision in the middle of a %s is carried up by git, and verified",
  async ([, shape, firstAbove], { scene, owner, agent, ralph }) => {
    const pulls = await buildsChain(scene, shape);
    await owner.comments(pulls[1], "Add a note.");
    agent.replies("Added.", commit("note.txt"));
    await ralph.runs();
    expect(agent.sessions()).toBe(5);
    for (const pull of pulls.slice(firstAbove)) {
      const now = await owner.pull(pull);
      expect(await owner.files(APP, now.head)).toContain("note.txt");
      expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`, "s"));
      expect([now.draft, await owner.commentsOn(pull)]).toEqual([true, []]);
    }
    expect([forcedPushes(scene), await ralph.plans()]).toEqual([[], { queue: [], holds: [] }]);
  },
);

quickTest("where drafts are not available, the title and the body warn", async ({ scene, owner, ralph, github }) => {
  github.repo(APP).draftsSupported = false;
  const [lower, upper] = await buildsChain(scene, TWO);
  expect(upper.title).toBe(`[Also merges #${lower.number}] Step 2`);
  expect(upper.body).toContain(`Merging this also merges #${lower.number}.`);
  await owner.merges(lower, "rebase");
  await ralph.runs();
  expect(await owner.pull(upper)).toMatchObject({ title: "Step 2", body: expect.not.stringContaining("also merges") });
});
