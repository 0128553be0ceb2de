import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveWork } from "../../src/workspace/save-work.ts";
import { beginMerge, copyFiles, markReady, removeWorkspace, reopenWorkspace } from "../../src/workspace/workspace.ts";
import { testWorld } from "./fixture.ts";
import { PRIVATE_KEY, write } from "./world.ts";

const ADD = 'add() { echo "$*" >$1; git add $1; git commit -qm "Add $1"; }';
const save = (workspace) => saveWork(workspace, { ref: "refs/attempts/1/1", message: "Save unfinished work" });
const pathsOf = (left) => left.map(({ path }) => path).sort();

async function afterAgent(script, options = {}) {
  const world = await testWorld();
  const workspace = await world.workspace(options);
  await markReady(workspace);
  await world.does(workspace, `${ADD}; ${script}`);
  return { ...world, workspace };
}

test("source is committed, also at a shutdown, and the rest is reported", async () => {
  const world = await testWorld({ "a.txt": "a", gone: "", lock: "1", "vendor/old.go": "", tracked: "default" });
  const shutdown = new AbortController();
  const workspace = await world.workspace({ signal: shutdown.signal });
  write(world.home, { "site.env": "A=1" });
  await copyFiles(workspace, {
    "config/site [1]": join(world.home, "site.env"),
    tracked: join(world.home, "site.env"),
  });
  await world.does(workspace, "echo 2 >lock; echo x >generated.ts");
  await markReady(workspace);
  const source = ["src/new.ts", "src/build/step.ts", "vendor/new.go", ".env.example", ":odd *é", "a.txt"];
  const rest = [".env", "node_modules/x/index.js", "dist/app.js", "debug.log"];
  write(workspace.tree, {
    ...Object.fromEntries([...source, ...rest].map((path) => [path, "x"])),
    deploy: PRIVATE_KEY,
  });
  await world.does(workspace, "echo 2 >lock; rm gone; truncate -s 11M data; git init -q clone; git add .env dist");
  shutdown.abort();

  const saved = await save(workspace);
  expect(saved.salvaged.sort()).toEqual([...source, "gone"].sort());
  expect(world.inMirror(`git diff -z --name-only ${world.main} ${saved.sha}`)).toBe(`${saved.salvaged.join("\0")}\0`);
  expect(pathsOf(saved.left)).toEqual([".env", "clone", "data", "debug.log", "deploy", "dist/", "node_modules/"]);
  expect(await save(workspace)).toMatchObject({ sha: saved.sha, left: saved.left });
});

test("an agent that did nothing leaves the start, and can compare with the base", async () => {
  const { workspace, main } = await afterAgent('git diff main; git diff origin/main; test -z "$(git remote)"');
  expect(await save(workspace)).toEqual({ sha: main, salvaged: [], left: [], unfinishedMerge: false });
});

test.for([
  ["committed on another branch", "add one; git checkout -qb side; add two"],
  ["left its work on another branch", "git checkout -qb side; add one; add two; git checkout -q ralph/1"],
  ["detached HEAD at the base", "add one; git checkout -q --detach main; echo 2 >two"],
  ["stashed", "add one; echo 2 >two; git stash -qu"],
  ["replaced .git", "add one; rm .git; git init -q; echo 2 >two"],
])("the work is whole when the agent %s", async ([, script]) => {
  const { workspace, filesAt } = await afterAgent(script);
  const saved = await save(workspace);
  expect(filesAt(saved.sha)).toEqual(["a.txt", "one", "two"]);
  expect(await save(workspace)).toEqual({ ...saved, left: [] });
});

test("a stash that the agent moved on from is kept apart", async () => {
  const { workspace, filesAt, inMirror } = await afterAgent("echo idea >a.txt; git stash -q; add one", { mode: "off" });
  const { sha, left } = await save(workspace);
  expect(filesAt(sha)).toEqual(["a.txt", "one"]);
  expect(inMirror(`git show ${left[0].reason.split(" ").at(-1)}:a.txt`)).toBe("idea");
});

test("hooks and config that the agent planted do not run, even with no sandbox", async () => {
  const plant = `printf '#!/bin/sh\ntouch "$HOME/ran"; exit 1\n' >"$HOME/hook"; chmod +x "$HOME/hook"
    hooks="$(git rev-parse --git-common-dir)/hooks"; mkdir "$hooks"; cp "$HOME/hook" "$hooks/pre-commit"
    for key in core.fsmonitor filter.x.clean gpg.program; do git config $key '"$HOME/hook"'; done
    git config commit.gpgSign true; echo '* filter=x' >.gitattributes; echo 2 >two`;
  const { workspace, home } = await afterAgent(plant, { mode: "off" });
  expect((await save(workspace)).salvaged).toEqual([".gitattributes", "two"]);
  expect(existsSync(join(home, "ran"))).toBe(false);
});

test("links in the repo or from the agent never lead ralph to the owner's files", async () => {
  const world = await testWorld();
  write(world.home, { precious: "precious", "site.env": "A=1" });
  world.owner('ln -s "$HOME/precious" .env; ln -s "$HOME" folder; git add .; git commit -qm Link');
  const workspace = await world.workspace();
  const source = join(world.home, "site.env");
  await expect(copyFiles(workspace, { "folder/precious": source })).rejects.toThrow("lies behind folder");
  await expect(copyFiles(workspace, { "../out": source })).rejects.toThrow("not a file in the checkout");
  await expect(copyFiles(workspace, { x: `${source}.missing` })).rejects.toThrow("does not exist");
  await copyFiles(workspace, { ".env": source });
  await markReady(workspace);
  await world.does(
    workspace,
    'cd ../repo.git; ln -sf "$HOME/precious" config; rm -r objects/info; ln -s ~ objects/info',
  );
  expect((await save(workspace)).salvaged).toEqual([]);
  await removeWorkspace(workspace.dir);
  expect(world.shell(world.home, "cat precious; ls")).toBe("preciousprecious\nsite.env");
});

async function inConflict(script, { merging = true } = {}) {
  const world = await testWorld({ "a.txt": "one\n", "b.bin": "\0one" });
  world.owner("git checkout -qb ralph/1");
  const start = world.commit({ "a.txt": "ours\n", ...(merging && { "b.bin": "\0ours" }) });
  world.owner("git checkout -q main");
  const base = world.commit({ "a.txt": "theirs\n", "b.bin": "\0theirs", "dist/theirs.js": "" });
  const workspace = await world.workspace({ start });
  if (merging) expect(await beginMerge(workspace, { sha: base, message: "Merge main" })).toEqual(["a.txt", "b.bin"]);
  await markReady(workspace);
  await world.does(workspace, script);
  return { ...world, workspace, start, base, saved: await save(workspace) };
}

test.for([
  ["a merge with staged markers", "git add -A", true],
  ["a merge with an untouched binary conflict", "echo both >a.txt", true],
  ["a rebase with markers", "git rebase main || true", false],
])("%s is abandoned and reported", async ([, script, merging]) => {
  const { saved, start, workspace } = await inConflict(script, { merging });
  expect(saved).toMatchObject({ sha: start, unfinishedMerge: true });
  expect(await save(workspace)).toEqual(saved);
});

test("a merge that is resolved is committed, with all of the other side and none of the litter", async () => {
  const { saved, start, base, inMirror, filesAt } = await inConflict(
    "touch .env; git add .env b.bin; echo both >a.txt",
  );
  expect(inMirror(`git log -1 --format='%P %B' ${saved.sha}`)).toBe(`${start} ${base} Merge main`);
  expect(filesAt(saved.sha)).toEqual(["a.txt", "b.bin", "dist/theirs.js"]);
  expect(saved).toMatchObject({ unfinishedMerge: false, left: [{ path: ".env" }] });
});

test("a rebase that is resolved is completed", async () => {
  const { saved, base, inMirror } = await inConflict("git rebase main || echo both >a.txt", { merging: false });
  expect(inMirror(`git rev-parse ${saved.sha}^; git show ${saved.sha}:a.txt`)).toBe(`${base}\nboth`);
});

test.for([
  ["a stale lock", "touch repo.git/worktrees/tree/index.lock repo.git/refs/heads/ralph/1.lock", ["one", "two"]],
  ["no registration", "rm -r repo.git/worktrees", ["one", "two"]],
  ["only the folder", "rm -r repo.git", ["one", "two"]],
  ["only the branch", "rm -r tree", ["one"]],
])("after a crash that left %s, the work is saved", async ([, damage, files]) => {
  const { workspace, shell, filesAt } = await afterAgent("add one; echo 2 >two");
  shell(workspace.dir, damage);
  const { sha } = await save(await reopenWorkspace(workspace));
  expect(filesAt(sha)).toEqual(["a.txt", ...files]);
});

test("a workspace that never got ready is not reopened, and is replaced with its read-only folders", async () => {
  const world = await testWorld();
  const half = await world.workspace();
  await world.does(half, "rm a.txt; mkdir -p module/deep; touch module/deep/file; chmod -R a-w module");
  expect(await reopenWorkspace(half)).toBeNull();
  await expect(save(half)).rejects.toThrow("never marked ready");
  expect(world.shell((await world.workspace()).tree, "ls")).toBe("a.txt");
});

test("a submodule out of reach is named as the cause", async () => {
  const world = await testWorld();
  write(world.origin, { ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib.git\n' });
  world.owner(`git add .; git update-index --add --cacheinfo 160000,${world.main},lib; git commit -qm Lib`);
  await expect(world.workspace()).rejects.toThrow("A submodule cannot be fetched");
});

test("`git add` just after the checkout stores only what changed, even if its size did not", async () => {
  const world = await testWorld({ "a.txt": "one\n", "b.txt": "two\n", "c/d.txt": "three\n" });
  const workspace = await world.workspace();
  const output = await world.does(workspace, "echo ONE >a.txt; git add -A; git status --short; git count-objects");
  expect(output).toMatch(/^M {2}a\.txt\n1 objects/);
});
