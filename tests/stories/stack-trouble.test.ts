import { expect } from "vitest";
import { bash, commit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { buildsChain, CHAIN, DIAMOND, filesOf, forcedPushes, plantChain, STEPS } from "../support/stack-world.ts";
import { plainTest as test } from "../support/world.ts";

test("a real conflict with a revision goes to the agent, once the window is open", async ({
  scene,
  owner,
  agent,
  ralph,
  clock,
}) => {
  const [lower, upper] = await plantChain(scene, STEPS.slice(0, 2));
  ralph.configure({ schedule: { feedback: "window" } });
  clock.advance("16h");
  await owner.pushes(APP, lower.head, { "list.txt": "one\n" });
  await ralph.runs();
  expect([agent.sessions(), (await ralph.plans()).holds]).toMatchObject([0, [{ reason: "window" }]]);

  clock.advance("8h");
  agent.does(commit("list.txt", "one\n2\n"), done({ summary: "Kept both." }));
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/## Conflicts with.*list\.txt.*\+one/s);
  expect(await owner.file(APP, "list.txt", upper.head)).toBe("one\n2\n");
  await owner.merges(lower, "squash");
  await ralph.runs();
  expect([(await owner.pull(upper)).draft, agent.sessions(), forcedPushes(scene)]).toEqual([false, 1, []]);
});

test("a failure after a clean merge goes to the agent, once the window is open", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  const [lower, upper] = await plantChain(scene, STEPS.slice(0, 2));
  await owner.pushes(APP, "main", { broken: "\n" });
  await owner.merges(lower);
  ralph.configureRepo(APP, { verify: "test ! -e broken || test ! -e step-2.txt" });
  ralph.configure({ schedule: { feedback: "window" } });
  scene.clock.advance("16h");
  await ralph.runs();
  expect((await ralph.plans()).holds).toMatchObject([{ reason: "window" }]);

  scene.clock.advance("8h");
  agent.does(bash("git rm -q broken && git commit -qm Mend"), done());
  await ralph.runs();
  const now = await owner.pull(upper);
  expect([agent.sessions(), now.draft]).toEqual([1, false]);
  expect(now.body).toMatch(new RegExp(`\\*\\*Verified.* on ${now.sha.slice(0, 7)}`));
});

test("a closed parent parks those above with one comment each, and `ready` builds them again without it", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  const [first, ...above] = await plantChain(scene, STEPS);
  await owner.closes(first);
  await ralph.runs();
  ralph.losesDatabase();
  await ralph.runs();
  for (const pull of above) {
    expect(await owner.commentsOn(pull)).toMatchObject([{ body: expect.stringContaining(`#${first.number}`) }]);
    expect(await owner.labelsOn(pull)).toEqual(["needs-attention"]);
  }

  // With the database, the night's allowance was lost.
  scene.clock.advance("24h");
  await owner.closes({ repo: APP, number: 1 }, "completed");
  for (const number of [2, 3]) await owner.labels({ repo: APP, number }, "ready");
  agent.commits("two.txt");
  agent.commits("three.txt");
  await ralph.runs();
  const [second, third, ...others] = await owner.pulls(APP);
  expect(others).toEqual([]);
  expect([await filesOf(scene, second), await filesOf(scene, third)]).toEqual([["two.txt"], ["three.txt", "two.txt"]]);
  expect([second.draft, third.draft, agent.sessions(), forcedPushes(scene)]).toEqual([false, true, 2, []]);
});

test("a parent that is reopened lets those above go on, and one that is reverted is not brought back", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  const [lower, upper] = await plantChain(scene, [{ "lower.txt": "\n" }, { "upper.txt": "\n" }]);
  await owner.closes(lower);
  await ralph.runs();
  await owner.reopens(lower);
  await ralph.runs();
  expect([await owner.labelsOn(upper), (await ralph.plans()).holds]).toEqual([[], []]);

  await owner.merges(lower, "squash");
  await owner.pushes(APP, "main", { "lower.txt": null });
  await ralph.runs();
  expect(await owner.files(APP, upper.head)).toEqual(["README.md", "upper.txt"]);
  expect((await owner.lastCommentOn(upper)).body).toContain("is no longer in `main`");
  expect(agent.sessions()).toBe(0);
});

test("one that needs a reverted parent is parked, with no session", async ({ scene, owner, agent, ralph }) => {
  const [lower, upper] = await plantChain(scene, STEPS.slice(0, 2));
  await owner.merges(lower);
  await owner.pushes(APP, "main", { "list.txt": null, "scaffold.txt": null, "step-1.txt": null });
  for (const _ of [1, 2]) await ralph.runs();
  expect(await owner.commentsOn(upper)).toMatchObject([{ body: expect.stringContaining("no longer in `main`") }]);
  expect(await owner.pull(upper)).toMatchObject({ sha: upper.sha, draft: true, labels: ["needs-attention"] });
  expect(agent.sessions()).toBe(0);
});

test.for(["merge", "squash"] as const)(
  "after an early %s of an upper one, ralph says what is contained, and the rest follows",
  async (method, { scene, owner, agent, ralph }) => {
    const [first, second, third] = await plantChain(scene, STEPS);
    await owner.marksReady(second);
    await owner.merges(second, method);
    for (const _ of [1, 2]) await ralph.runs();
    expect(await owner.commentsOn(second)).toMatchObject([
      { body: expect.stringContaining(`#${first.number} in it, which is now contained in \`main\``) },
    ]);
    if (method === "squash")
      expect(await owner.commentsOn(first)).toMatchObject([
        { body: expect.stringContaining("Close this pull request") },
      ]);
    expect(await filesOf(scene, third)).toEqual(["list.txt", "step-3.txt"]);
    expect([(await owner.pull(third)).draft, agent.sessions()]).toEqual([false, 0]);
  },
);

test("when one side of a diamond is closed, only the top is parked", async ({ scene, owner, ralph }) => {
  const [root, left, right, top] = await buildsChain(scene, DIAMOND);
  await owner.closes(left);
  await owner.merges(root, "rebase");
  await ralph.runs();
  expect(await owner.pull(right)).toMatchObject({ draft: false, labels: [] });
  expect(await owner.pull(top)).toMatchObject({ draft: true, labels: ["needs-attention"], sha: top.sha });
});

test("a parent that was only rebased has lost nothing, and one that the owner rebased stays a draft", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  agent.commits("lower.txt", "\n");
  agent.commits("middle.txt", "\n");
  agent.commits("upper.txt", "\n");
  const [lower, middle, upper] = await buildsChain(scene, CHAIN.slice(0, 3));
  await owner.pushes(APP, "main", { "other.txt": "\n" });
  const rebase = async ({ head }, ...files) => {
    for (const [index, file] of files.entries())
      await owner.pushes(APP, head, { [file]: "\n" }, index === 0 ? { from: "main", force: true } : {});
  };
  await rebase(upper, "lower.txt", "middle.txt", "upper.txt");
  await rebase(lower, "lower.txt");
  await owner.merges(lower);
  await ralph.runs();
  expect(await owner.pull(middle)).toMatchObject({ draft: false, labels: [] });
  const body = expect.stringContaining(`Builds on #${middle.number}.`);
  expect(await owner.pull(upper)).toMatchObject({ draft: true, labels: [], body });
});
