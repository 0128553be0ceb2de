import { expect, test } from "vitest";
import * as history from "../../src/workspace/history.ts";
import { mergeCommits } from "../../src/workspace/merge.ts";
import { collectGarbage, fetchMirror, keepCommit, openMirror } from "../../src/workspace/mirror.ts";
import { pushBranch } from "../../src/workspace/push.ts";
import { reconcile } from "../../src/workspace/reconcile.ts";
import { testWorld } from "./fixture.ts";
import { identity, write } from "./world.ts";

test("a fetch follows the default branch as it is now, and forgets deleted branches", async () => {
  const { mirror, owner, main } = await testWorld();
  owner("for name in ralph/1 ralph/2-x develop maintenance other; do git branch $name; done");
  const first = await fetchMirror(mirror, { base: null });
  expect([...first.branches.keys()]).toEqual(["main", "ralph/1", "ralph/2-x"]);

  owner("git branch -m main trunk; git branch -D ralph/1 develop");
  const second = await fetchMirror(mirror, { base: null });
  expect(second).toMatchObject({ base: "trunk", baseSha: main });
  expect([...second.branches.keys()]).toEqual(["ralph/2-x", "trunk"]);
});

test("a base that becomes a folder of branches is still fetched", async () => {
  const { mirror, owner, main } = await testWorld();
  await fetchMirror(mirror, { base: "main" });
  owner("git branch -m main main/2");
  expect((await fetchMirror(mirror, { base: "main/2" })).baseSha).toBe(main);
});

test("an empty repo, a missing base and a branch named ralph are each named", async () => {
  const { mirror, owner, commit } = await testWorld(null);
  await expect(fetchMirror(mirror, { base: null })).rejects.toThrow("empty");
  await expect(fetchMirror(mirror, { base: "main" })).rejects.toThrow("empty");
  commit({});
  await expect(fetchMirror(mirror, { base: "develop" })).rejects.toThrow('"develop" does not exist');
  await expect(fetchMirror(mirror, { base: "a:b" })).rejects.toThrow("not a valid branch name");
  owner("git branch ralph");
  await expect(fetchMirror(mirror, { base: "main" })).rejects.toThrow('named "ralph"');
});

test("a mirror that a kill damaged is repaired, and its kept work survives", async () => {
  const { mirror, main, commit, inMirror } = await testWorld();
  await fetchMirror(mirror, { base: "main" });
  const work = inMirror(`git commit-tree -p ${main} -m Work ${main}^{tree}`);
  await keepCommit(mirror, "refs/attempts/1/1", work);
  inMirror("touch refs/remotes/origin/main.lock packed-refs.lock refs/attempts/empty; rm HEAD");
  const next = commit({ "b.txt": "b" });

  const reopened = await openMirror({ ...mirror, env: { PATH: process.env.PATH } });
  expect((await fetchMirror(reopened, { base: "main" })).baseSha).toBe(next);
  await collectGarbage(reopened);
  expect(inMirror("git rev-parse refs/attempts/1/1")).toBe(work);
});

test("only the kept work that the remote has for good is pruned", async () => {
  const { mirror, main, owner, commit, inMirror } = await testWorld();
  const names = ["merged", "squashed", "open", "overwritten", "unpushed", "ahead"];
  const shas = {};
  for (const name of names) {
    owner(`git checkout -qb ralph/${name} ${name === "ahead" ? shas.squashed : main}`);
    shas[name] = commit({ [name]: "" }, name);
  }
  await fetchMirror(mirror, { base: "main" });
  for (const name of names) await keepCommit(mirror, `refs/attempts/${name}/1`, shas[name]);
  for (const name of ["merged", "unpushed"]) await keepCommit(mirror, `refs/set-aside/${name}`, shas[name]);
  owner("git checkout -q --detach main");
  const heads = [shas.squashed, shas.open, commit({ stranger: "" })];
  for (const [index, sha] of heads.entries()) owner(`git update-ref refs/pull/${index + 1}/head ${sha}`);
  owner("git branch -f main ralph/merged; git branch -f ralph/overwritten main; git checkout -q main");
  owner("git branch -D ralph/squashed ralph/unpushed ralph/ahead");

  await collectGarbage(mirror);
  expect(inMirror("git for-each-ref --format='%(refname)' refs/attempts refs/set-aside").split("\n")).toEqual([
    ...["ahead", "open", "overwritten", "unpushed"].map((name) => `refs/attempts/${name}/1`),
    "refs/set-aside/unpushed",
  ]);
});

test("history is read against the merge base, and a link is not a file", async () => {
  const { mirror, main, owner, commit, importWork } = await testWorld({ "a.txt": "one\n", "docs/é.md": "\ufeffhi" });
  const moved = commit({ "a.txt": "theirs\n", "other.txt": "other\n" }, "Reword");
  owner(`git checkout -qb work ${main}; ln -s ../a.txt docs/link`);
  const head = commit({ "a.txt": "two\nthree\n" }, "Count on\n\nBecause.");
  importWork();

  expect(await history.diffStat(mirror, moved, head)).toEqual({ files: 2, additions: 3, deletions: 1 });
  const committedAt = Number(owner("git log -1 --format=%ct")) * 1000;
  expect(await history.listCommits(mirror, { head, not: [moved] })).toEqual([
    { sha: head, subject: "Count on", body: "Because.", committedAt },
  ]);
  const read = (path) => history.readFileAt(mirror, head, path);
  expect(await Promise.all(["docs/é.md", "docs/link", "docs", "none"].map(read))).toEqual(["hi", null, null, null]);
  expect(await history.listFilesAt(mirror, head, "docs")).toEqual(["docs/é.md"]);
  expect(await history.listFilesAt(mirror, head, "")).toEqual(["a.txt"]);
  expect([await history.hasCommit(mirror, head), await history.hasCommit(mirror, "1".repeat(40))]).toEqual([
    true,
    false,
  ]);
  const changes = await history.changesBetween(mirror, head, moved, ["a.txt"], 1000);
  expect(changes).toMatch(/Reword[\s\S]*-one\n\+theirs$/);
  expect(await history.changesBetween(mirror, head, moved, [], 30)).toMatch(/^[\s\S]{29}…$/);

  const merge = (ours, theirs) => mergeCommits(mirror, { ours, theirs, message: "Merge", identity });
  expect(await merge(head, moved)).toEqual({ kind: "conflict", files: ["a.txt"] });
  expect([await merge(main, head), await merge(head, main)]).toEqual(Array(2).fill({ kind: "merged", sha: head }));
});

test("a push goes to a ralph branch only, and is never forced", async () => {
  const { mirror, main, owner, commit } = await testWorld();
  const next = commit({ "b.txt": "b" });
  await fetchMirror(mirror, { base: "main" });
  for (const branch of ["main", "ralph", "ralph/x", "ralph/1/../../main", "ralph/1:main", "ralph/1\n"]) {
    await expect(pushBranch(mirror, next, branch)).rejects.toThrow("only to ralph/");
  }
  for (const sha of ["", `+${main}`, "0".repeat(40)]) {
    await expect(pushBranch(mirror, sha, "ralph/1")).rejects.toThrow("full commit id");
  }
  expect(await pushBranch(mirror, next, "ralph/1-add-b")).toEqual({ kind: "pushed" });
  expect(await pushBranch(mirror, next, "ralph/1-add-b")).toEqual({ kind: "pushed" });
  expect(await pushBranch(mirror, main, "ralph/1-add-b")).toEqual({ kind: "behind" });
  expect(owner("git rev-parse ralph/1-add-b")).toBe(next);
  expect(await history.resolveRevision(mirror, "refs/remotes/origin/ralph/1-add-b")).toBe(next);
});

test("a refused push gives the remote's reason and the fix", async () => {
  const { mirror, main, origin, owner } = await testWorld();
  await fetchMirror(mirror, { base: "main" });
  const reason = "refusing to allow an OAuth App to create or update workflow ci.yml without `workflow` scope";
  write(origin, { ".git/refuse": `#!/bin/sh\necho '${reason}' >&2\nexit 1\n` }, 0o755);
  owner("mkdir .git/hooks; mv .git/refuse .git/hooks/pre-receive");
  expect(await pushBranch(mirror, main, "ralph/1")).toEqual({
    kind: "refused",
    holdsRepo: false,
    cause: expect.stringContaining(reason),
    fix: expect.stringContaining("gh auth refresh"),
  });
});

/** ralph had pushed `kept` and then `dropped`. Each side then runs its script from that tip. */
async function diverge({ agent, owner }) {
  const world = await testWorld();
  const add = 'add() { echo "$*" >$1; git add .; git commit -qm "Add $1"; }';
  const [builtOn, ours, remote, base] = world
    .owner(`${add}; git checkout -qb pushed; add kept; add dropped; git checkout -q main; add newer-base
      git checkout -qb ours pushed; (${agent}) >&2; git checkout -qb remote pushed; (${owner}) >&2
      git rev-parse pushed ours remote main`)
    .split("\n");
  world.importWork();
  const tips = { ours, builtOn, remote, base, identity };
  const result = await reconcile(world.mirror, tips);
  const contains = (sha) => history.isAncestor(world.mirror, sha, result.sha);
  return { ...world, ...tips, tips, result, contains };
}

test.for([
  ["the owner pushed meanwhile", "add ours", "add theirs", ["dropped", "kept", "ours", "theirs"]],
  ["the agent amended a pushed commit", "git mv dropped moved; git commit --amend -m x", "true", ["kept", "moved"]],
  ["the agent rebased", "git rebase main; add ours", "add theirs", ["dropped", "kept", "newer-base", "ours", "theirs"]],
])("when %s, the result descends from the remote tip", async ([, agent, owner, files]) => {
  const { result, remote, contains, filesAt } = await diverge({ agent, owner });
  expect(filesAt(result.sha)).toEqual(["a.txt", ...files]);
  expect(await contains(remote)).toBe(true);
});

test.for([
  ["dropped the tip", "add ours", "git reset --hard HEAD^", ["kept", "ours"]],
  ["replaced the tip", "add ours", "git reset --hard HEAD^; add theirs", ["kept", "ours", "theirs"]],
  ["dropped it as we merged", "git merge --no-edit main", "git reset --hard HEAD^", ["kept", "newer-base"]],
])("when the owner %s by force, what they removed never comes back", async ([, agent, owner, files]) => {
  const { mirror, tips, result, builtOn, remote, base, contains, filesAt } = await diverge({ agent, owner });
  expect(filesAt(result.sha)).toEqual(["a.txt", ...files]);
  expect(await Promise.all([remote, builtOn, base].map(contains))).toEqual([true, false, files.includes("newer-base")]);
  // As after a kill between the push and the note that it happened.
  expect(await reconcile(mirror, { ...tips, remote: result.sha })).toEqual(result);
});

test("our change to what the owner force-pushed away is a conflict", async () => {
  const { result } = await diverge({ agent: "add dropped more", owner: "git reset --hard HEAD^" });
  expect(result).toEqual({ kind: "conflict", files: ["dropped"], forcePushed: true });
});
