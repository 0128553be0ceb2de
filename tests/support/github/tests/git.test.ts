import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { APP, test } from "./fixture.ts";

async function cloneAndCommit({ dir, git, remote }, path = "new.txt") {
  await git("clone", remote("owner"), "clone");
  mkdirSync(join(dir, "clone", path, ".."), { recursive: true });
  writeFileSync(join(dir, "clone", path), "new\n");
  await git("-C", "clone", "add", ".");
  await git("-C", "clone", "commit", "-m", "Fixes #1");
  return (branch, login = "owner") => git("-C", "clone", "push", remote(login), `HEAD:refs/heads/${branch}`);
}

test("a public repository is open to read; a private one needs a token with access", async ({
  github,
  owner,
  git,
  remote,
}) => {
  expect((await git("ls-remote", github.cloneUrl(APP))).out).toContain("refs/heads/main");
  await owner.changesRepo(APP, { private: true });
  expect((await git("ls-remote", github.cloneUrl(APP))).said).toContain("could not read Username");
  expect((await git("ls-remote", remote("stranger"))).said).toContain("Repository not found");
  expect((await git("ls-remote", remote("owner"))).ok).toBe(true);
});

test("a writer's token can push to main, and the record says who did", async (world) => {
  const { github, owner } = world;
  const issue = await owner.filesIssue(APP, "One");
  const push = await cloneAndCommit(world);
  expect((await push("main", "stranger")).said).toContain("denied to stranger");
  expect((await push("main")).ok).toBe(true);
  expect(github.refMoves.slice(1)).toMatchObject([
    { ref: "refs/heads/main", login: "owner", byPerson: false, forced: false },
  ]);
  expect(github.writes()).toMatchObject([{ route: "git push", body: { updates: [{ ref: "refs/heads/main" }] } }]);
  expect((await owner.issue(issue)).state).toBe("closed");
});

test("a ruleset and a missing workflow scope refuse a push in GitHub's words", async (world) => {
  const { github, owner } = world;
  const push = await cloneAndCommit(world, ".github/workflows/ci.yml");
  github.token("owner").scopes = ["repo"];
  github.repo(APP).ruleset = { refs: /^refs\/heads\/release/ };
  expect((await push("release")).said).toMatch(
    /remote: error: GH013[\s\S]*\(push declined due to repository rule violations\)/,
  );
  expect((await push("topic")).said).toContain(
    "[remote rejected] HEAD -> topic (refusing to allow an OAuth App to create or update workflow `.github/workflows/ci.yml`",
  );
  expect(await owner.branches(APP)).toEqual(["main"]);
  await owner.pushes(APP, "other", { ".github/workflows/ci.yml": "new\n" });
  expect((await push("topic")).ok).toBe(true);
});

test("the first branch pushed to an empty repository becomes its default", async ({ owner, git, remote }) => {
  const repo = await owner.createsRepo("empty", { files: null });
  await owner.pushes(repo, "trunk", { "日本語 a.txt": "a" });
  expect((await git("ls-remote", "--symref", remote("owner", repo))).out).toContain("ref: refs/heads/trunk\tHEAD");
  expect(await owner.file(repo, "日本語 a.txt")).toBe("a");
});

test("faults apply to fetches and pushes", async (world) => {
  const { github, owner, git, remote } = world;
  const push = await cloneAndCommit(world);
  github.intercept("git fetch", { kind: "before", run: () => owner.pushes(APP, "late", {}) });
  expect((await git("ls-remote", remote("owner"))).out).toContain("refs/heads/late");
  github.intercept("git push", { kind: "store-then-fail" });
  expect((await push("topic")).said).toContain("502");
  expect(await owner.file(APP, "new.txt", "topic")).toBe("new\n");
});
