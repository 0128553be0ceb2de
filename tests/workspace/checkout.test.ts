import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fetchMirror } from "../../src/workspace/mirror.ts";
import { checkOutgoing } from "../../src/workspace/outgoing.ts";
import { saveWork } from "../../src/workspace/save-work.ts";
import { beginMerge, markReady } from "../../src/workspace/workspace.ts";
import { testWorld } from "./fixture.ts";
import { TOKEN, write } from "./world.ts";

const save = (workspace) => saveWork(workspace, { ref: "refs/attempts/1/1", message: "Save" });
const pointer = (digit) => `version https://git-lfs.github.com/spec/v1\noid sha256:${digit.repeat(64)}\nsize 9\n`;

test("a workspace has the remote's tags as they are now, and none of an earlier agent's", async () => {
  const world = await testWorld();
  world.owner("git tag -a v1 -m One; git tag light; git tag old; git tag ralph/1");
  world.commit({ "b.txt": "" });
  const first = await world.workspace();
  await markReady(first);
  expect(await world.does(first, "git describe; git tag mine; git symbolic-ref HEAD")).toMatch(
    /^v1-1-g\w+\nrefs\/heads\/ralph\/1$/,
  );
  await world.does(first, "git commit -q --allow-empty -m Work; git tag -a mine2 -m Mine");
  await save(first);

  world.owner("git tag -d old ralph/1; git tag old/new main~; git tag -fa v1 -m Moved");
  expect(await world.does(await world.workspace(), "git describe; git tag")).toBe("v1\nlight\nold/new\nv1");
});

test("many tags take no file each, in the mirror or in a workspace", async () => {
  const world = await testWorld();
  world.owner(`seq 300 | sed 's|.*|create refs/tags/v& ${world.main}|' | git update-ref --stdin`);
  const workspace = await world.workspace();
  expect(await world.does(workspace, "git tag | wc -l")).toBe("300");
  for (const dir of [world.mirror.dir, workspace.repository]) expect(readdirSync(join(dir, "refs/tags"))).toEqual([]);
});

test("a commit that only a tag has is still checked", async () => {
  const { owner, commit, mirror, secrets } = await testWorld();
  owner("git checkout -q --detach");
  const head = commit({ leak: TOKEN });
  owner("git tag v1");
  await fetchMirror(mirror, { base: "main" });
  expect(await checkOutgoing(mirror, { head, secrets, copy: {} })).toMatchObject([{ kind: "token" }]);
});

test.for([
  ["other work", "echo 2 >a.txt", []],
  ["a moved file", "git mv art/logo.png art/new.png", []],
  ["a deleted file", "rm art/logo.png", []],
  ["an empty file", ": >empty.png", []],
  ["a rule that covers nothing", "echo '*.mp4 filter=lfs' >>.gitattributes", []],
  ["a changed file", "echo pixels >art/logo.png", ["lfs-file art/logo.png"]],
  ["another pointer", `printf '${pointer("b")}' >art/logo.png`, ["lfs-file art/logo.png"]],
  ["a new file", "echo pixels >'new é.png'", ["lfs-file new é.png"]],
  ["a rule over committed files", "echo '*.csv filter=lfs' >art/.gitattributes", ["lfs-file art/data.csv"]],
  ["a removed rule", "rm .gitattributes", ["lfs-dropped art/logo.png"]],
  ["a file moved out of its rule", "git mv art/logo.png art/logo.gif", ["lfs-dropped art/logo.gif"]],
])("in a repo with LFS: %s", async ([, script, expected]) => {
  const world = await testWorld({
    ...{ ".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n", "a.txt": "one\n" },
    ...{ "art/logo.png": pointer("a"), "art/data.csv": "1,2\n", "never-migrated.png": "raw" },
  });
  await fetchMirror(world.mirror, { base: "main" });
  world.owner(`git checkout -qb work; ${script}`);
  const head = world.commit({});
  world.importWork();
  const findings = await checkOutgoing(world.mirror, { head, secrets: world.secrets, copy: {} });
  expect(findings.map(({ kind, path }) => `${kind} ${path}`)).toEqual(expected);
});

const ODD = 'dir/a "b" [c]*.bat';

/** Commits files as they are, whatever the attributes say. */
function commitRaw(world, files) {
  write(world.origin, { ".git/info/attributes": "* -text !eol -ident\n" });
  return world.commit(files);
}

test.for([
  ["CRLF under text", "text", (line) => `${line}\r\n`, "true"],
  ["CRLF under eol=crlf", "eol=crlf", (line) => `${line}\r\n`, "true"],
  ["an expanded ident", "ident", (line) => `$Id: old $ ${line}\n`, "true"],
  ["a filter from setup", "filter=up", (line) => `${line}\n`, "git config filter.up.clean 'tr a-z A-Z'; touch */*"],
])("%s neither stops a merge nor is committed", async ([, attribute, text, setup]) => {
  const world = await testWorld();
  commitRaw(world, { ".gitattributes": `*.bat ${attribute}\n`, [ODD]: text("one"), "dir/still.bat": text("still") });
  world.owner("git checkout -qb ralph/1");
  const start = commitRaw(world, { "a.txt": "ours\n" });
  world.owner("git checkout -qf main");
  const base = commitRaw(world, { "a.txt": "theirs\n", [ODD]: text("two"), "dir/new.bat": text("new") });
  const workspace = await world.workspace({ start });
  await world.does(workspace, setup);
  expect(await beginMerge(workspace, { sha: base, message: "Merge main" })).toEqual(["a.txt"]);
  await markReady(workspace);
  await world.does(workspace, "echo both >a.txt; touch dir/*; git add -A; git commit -q --no-edit");
  const saved = await save(workspace);
  expect(saved).toMatchObject({ salvaged: [], left: [] });
  expect(world.inMirror(`git diff --name-only ${base} ${saved.sha}`)).toBe("a.txt");
});

test("a real edit to such a file is saved with its line endings, and a mere touch is not", async () => {
  const world = await testWorld();
  commitRaw(world, { ".gitattributes": "*.bat text\n", "a.bat": "a\r\n", "b.cmd": "b\r\n" });
  const workspace = await world.workspace();
  await markReady(workspace);
  await world.does(workspace, "printf 'b\\r\\n' >>a.bat; echo '*.cmd text' >>.gitattributes; touch b.cmd");
  const { sha, salvaged } = await save(workspace);
  expect(salvaged).toEqual([".gitattributes", "a.bat"]);
  expect(world.inMirror(`git show ${sha}:a.bat`)).toBe("a\r\nb");
});
