import { expect } from "vitest";
import { isSigned } from "../support/github/world/history.ts";
import { bash, commit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { makesSignKey } from "../support/sign-key.ts";
import { buildsChain, CHAIN } from "../support/stack-world.ts";
import { plainTest as test, useSandbox } from "../support/world.ts";

test("every commit that ralph pushes is signed, merges too, and the verdict is on the signed one", async ({
  scene,
  owner,
  agent,
  ralph,
  github,
}) => {
  useSandbox(scene);
  const key = makesSignKey(scene);
  const [lower, upper] = await buildsChain(scene, CHAIN.slice(0, 2));
  await owner.comments(lower, "Add a note.");
  agent.replies("Added.", bash(`cat '${key}' > note.txt; true`), commit("other.txt"));
  await ralph.runs();
  expect((await owner.file(APP, "note.txt", upper.head)) ?? "").toBe("");
  await owner.merges(lower, "squash");
  await ralph.runs();

  const now = await owner.pull(upper);
  const onBase = (await owner.commits(APP)).map(({ sha }) => sha);
  const pushed = (await owner.commits(APP, now.head)).filter(({ sha }) => !onBase.includes(sha));
  expect(pushed.length).toBeGreaterThan(4);
  expect(pushed.filter(({ sha }) => !isSigned(github.repo(APP), sha))).toEqual([]);
  expect([now.draft, now.body]).toEqual([false, expect.stringContaining(`on ${now.sha.slice(0, 7)}, and it passed`)]);
});

test("a key that cannot sign holds the repo after one session, and the work goes out once it is mended", async ({
  scene,
  owner,
  agent,
  ralph,
}) => {
  ralph.configure({ github: { sign_key: "~/gone" } });
  for (const title of ["One", "Two"]) await owner.filesReadyIssue(title);
  agent.does(commit("a.ts"), done());
  await ralph.failsToRun();
  expect([agent.sessions(), await owner.digest()]).toEqual([1, expect.stringContaining("could not sign")]);

  makesSignKey(scene);
  agent.commits("b.ts");
  await ralph.runs("--now");
  expect([agent.sessions(), (await owner.pulls(APP)).length]).toEqual([2, 2]);
});

test("where the base requires signatures, an unsigned pull request must wait", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  github.repo(APP).ruleset = { refs: /main/, rules: ["required_signatures"] };
  ralph.configureRepo(APP, { verify: "true" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.digest()).toMatch(/Must wait.*has unsigned commits.*github\.sign_key/s);
});
