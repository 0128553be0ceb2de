import { expect } from "vitest";
import { APP, test } from "./fixture.ts";

async function clone({ git, remote }) {
  await git("clone", remote("owner"), "clone");
  return {
    commit: (...args) => git("-C", "clone", "commit", "--allow-empty", "-m", "Change", ...args),
    push: (branch) => git("-C", "clone", "push", "origin", `+HEAD:refs/heads/${branch}`),
  };
}

test("a ruleset lists its rules for any branch, and refuses only what breaks one", async (world) => {
  const { github, send } = world;
  const { commit, push } = await clone(world);
  const rules = async (branch) =>
    (await send("GET", `/repos/${APP}/rules/branches/${branch}`)).body.map(({ type }) => type);
  await commit();
  github.repo(APP).ruleset = { refs: /heads\/(main|signed\/)/, rules: ["required_signatures", "pull_request"] };
  expect([await rules("signed/new"), await rules("topic")]).toEqual([["required_signatures", "pull_request"], []]);
  expect((await push("main")).said).toMatch(/GH013[\s\S]*verified signatures[\s\S]*through a pull request/);
  expect((await push("signed/new")).said).toContain("Commits must have verified signatures.");
  github.repo(APP).ruleset = { refs: /topic/, rules: ["non_fast_forward"] };
  expect((await push("topic")).ok).toBe(true);
  await commit("--amend", "-m", "Other");
  expect((await push("topic")).said).toContain("Cannot force-push to this branch");
});

test("a private address is refused only as the author of the newest commit", async (world) => {
  const { commit, push } = await clone(world);
  world.github.user("owner").privateEmail = "owner@example.com";
  await commit();
  expect((await push("topic")).said).toMatch(/GH007: Your push would publish[\s\S]*email privacy restrictions/);
  await commit("--author", "owner <owner@users.noreply.github.com>");
  expect((await push("topic")).ok).toBe(true);
});

test("the branch of a queued pull request takes no push", async (world) => {
  const { owner, inRepo } = world;
  const pull = await world.openPull();
  const { commit, push } = await clone(world);
  const queued = async () => (await inRepo("pullRequest(number: 1) { isInMergeQueue }")).pullRequest.isInMergeQueue;
  await commit();
  await owner.enqueues(pull);
  expect(await queued()).toBe(true);
  expect((await push("topic")).said).toMatch(/GH006[\s\S]*added to a merge queue[\s\S]*protected branch hook declined/);
  await owner.dequeues(pull);
  expect([await queued(), (await push("topic")).ok]).toEqual([false, true]);
});

test("a token or a setting can forbid opening pull requests", async ({ github, owner, send }) => {
  await owner.pushes(APP, "topic", {});
  const open = (as) => send("POST", `/repos/${APP}/pulls`, { title: "T", head: "topic", base: "main" }, { as });
  github.token("owner").lacks = ["pull_requests=write"];
  github.repo(APP).actionsMayOpenPulls = false;
  expect([await open("owner"), await open("github-actions[bot]")]).toMatchObject([
    { status: 403, body: { message: "Resource not accessible by personal access token" } },
    { status: 403, body: { message: expect.stringContaining("GitHub Actions is not permitted to create") } },
  ]);
});

test("a renamed default branch takes its pull requests along, and its old name is gone", async (world) => {
  const { owner, git, remote } = world;
  const pull = await world.openPull();
  await owner.renamesBranch(APP, "main", "trunk");
  expect(await owner.pull(pull)).toMatchObject({ base: "trunk", state: "open" });
  const { out } = await git("ls-remote", "--symref", remote("owner"));
  expect(out).toContain("ref: refs/heads/trunk\tHEAD");
  expect(out).not.toContain("refs/heads/main");
  await expect(world.openPull("other", undefined, { base: "main" })).rejects.toThrow(/422.*"invalid","field":"base"/);
});

test("a dropped commit stays in an open pull request, and a new history closes it", async ({ owner, openPull }) => {
  const leak = await owner.pushes(APP, "main", { "data.csv": "rows\n" });
  await owner.pushes(APP, "main", { "later.txt": "later\n" });
  const pull = await openPull();
  await owner.dropsCommit(APP, "main", leak);
  expect(await owner.files(APP)).toEqual(["README.md", "later.txt", "src/a.txt"]);
  expect([(await owner.pull(pull)).state, await owner.file(APP, "data.csv", "topic")]).toEqual(["open", "rows\n"]);

  await owner.pushes(APP, "main", { "new.txt": "new\n" }, { from: null, force: true });
  expect(await owner.commits(APP)).toHaveLength(1);
  expect(await owner.pull(pull)).toMatchObject({ state: "closed", merged: false });
  await expect(owner.reopens(pull)).rejects.toThrow("no history in common");
});

test("tags reach a clone", async (world) => {
  const { owner, git } = world;
  await owner.pushesTag(APP, "v1", { message: "First" });
  await owner.pushes(APP, "main", {});
  await owner.pushesTag(APP, "light");
  await clone(world);
  expect((await git("-C", "clone", "describe")).out).toMatch(/^v1-1-g/);
  expect((await git("-C", "clone", "describe", "--tags")).out).toBe("light\n");
});
