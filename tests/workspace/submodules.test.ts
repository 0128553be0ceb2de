import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkOutgoing } from "../../src/workspace/outgoing.ts";
import { saveWork } from "../../src/workspace/save-work.ts";
import { askInSandbox } from "../../src/workspace/submodule-pointers.ts";
import { beginMerge, markReady } from "../../src/workspace/workspace.ts";
import { testWorld } from "./fixture.ts";
import { identity } from "./world.ts";

/** A repo whose `lib` points to the first of three commits of a library, which is served on loopback. */
async function withLibrary() {
  const world = await testWorld();
  const server = createServer((socket) => {
    const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${world.root}`];
    const daemon = spawn("git", args, { env: world.env, stdio: ["pipe", "pipe", "ignore"] });
    socket.on("error", () => {}).pipe(daemon.stdin.on("error", () => {}));
    daemon.stdout.pipe(socket);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `git://127.0.0.1:${server.address().port}/library`;
  const script = "for n in 1 2 3; do echo $n >version; git add .; git commit -qm $n; git rev-parse HEAD; done";
  const versions = world.shell(world.root, `git init -q -b main library; cd library; ${script}`).split("\n");
  const entry = (name) => `[submodule "${name}"]\npath = ${name}\nurl = ${url}\n`;
  const link = (name, sha) => `mkdir -p ${name}; git update-index --add --cacheinfo 160000,${sha},${name}`;
  world.owner(link("lib", versions[0]));
  world.commit({ ".gitmodules": entry("lib") });
  const askRemote = askInSandbox({ ...world, identity, policy: world.sandboxWith(), dir: join(world.root, "ask") });
  return {
    ...{ ...world, server, versions, entry, link },
    async finish(workspace, script) {
      await markReady(workspace);
      await world.does(workspace, script);
      const saved = await saveWork(workspace, { ref: "refs/attempts/1/1", message: "Save" });
      const findings = await checkOutgoing(world.mirror, { ...world, head: saved.sha, copy: {}, askRemote });
      return { ...saved, findings: findings.map(({ kind, path, inTip }) => `${kind} ${path} ${inTip}`) };
    },
  };
}

/** A merge with a conflict in a.txt, after the base has run `script`. `mode` is that of the sandbox, which is slower when on. */
async function merging(world, script, { ours = {}, mode = "off" } = {}) {
  world.owner("git checkout -qb ralph/1");
  const start = world.commit({ "a.txt": "ours\n", ...ours });
  world.owner(`git checkout -q main; ${script}`);
  const base = world.commit({ "a.txt": "theirs\n" });
  const workspace = await world.workspace({ start, mode });
  await beginMerge(workspace, { sha: base, message: "Merge main" });
  return { workspace, base, start };
}

const RESOLVE = "echo both >a.txt; git add -A; git commit -q --no-edit";

test.for([
  ["moves", (w) => w.link("lib", w.versions[1]), "grep -x 2 lib/version"],
  ["adds", (w) => `${w.link("two", w.versions[2])}; echo '${w.entry("two")}' >>.gitmodules`, "grep -x 3 two/version"],
  ["removes", () => "git rm -q lib", "test ! -e lib/version"],
  ["vendors", () => "git rm -q lib; mkdir lib; echo own >lib/version", "grep -x own lib/version"],
])("the checkout follows a base that %s a submodule", async ([, change, look]) => {
  const world = await withLibrary();
  const { workspace, base } = await merging(world, change(world), { mode: "required" });
  const { sha, findings, left } = await world.finish(workspace, `${look}; ${RESOLVE}`);
  expect([findings, left]).toEqual([[], []]);
  expect(world.inMirror(`git diff --name-only ${base} ${sha}`)).toBe("a.txt");
});

test("a conflict in .gitmodules does not move a pointer back", async () => {
  const world = await withLibrary();
  const script = `${world.link("lib", world.versions[1])}; echo '# theirs' >>.gitmodules`;
  const { workspace, base } = await merging(world, script, {
    ours: { ".gitmodules": `${world.entry("lib")}# ours\n` },
  });
  const { sha } = await world.finish(workspace, `git checkout -q --theirs .gitmodules; ${RESOLVE}`);
  expect(world.inMirror(`git diff --name-only ${base} ${sha}`)).toBe("a.txt");
});

test.for([
  ["in the merge", (back) => `${back}; ${RESOLVE}`, ["submodule-reverted lib true"], 0],
  [
    "with other work",
    (back) => `${RESOLVE}; ${back}; echo 3 >a.txt; git commit -qam More`,
    ["submodule-reverted lib true"],
    0,
  ],
  ["in a commit of its own", (back) => `${RESOLVE}; ${back}; git commit -qam Pin`, [], 0],
  ["in a merge that ralph completes", (back) => `${back}; echo both >a.txt; git add -A`, [], 1],
])("the base's pointer is moved back %s", async ([, script, expected, version]) => {
  const world = await withLibrary();
  const { workspace } = await merging(world, world.link("lib", world.versions[1]));
  const { sha, findings } = await world.finish(workspace, script(`git -C lib checkout -q ${world.versions[0]}`));
  expect(findings).toEqual(expected);
  expect(world.inMirror(`git rev-parse ${sha}:lib`)).toBe(world.versions[version]);
});

const INSIDE = "echo mine >lib/version; git -C lib commit -qam Mine; git commit -qam Bump";

test.for([
  ["a commit that the remote has", "git -C lib checkout -q origin/main~; git commit -qam Bump", []],
  ["a commit of the agent's", INSIDE, ["submodule-unknown lib true"]],
  [
    "such a commit, for a while",
    `${INSIDE}; git -C lib checkout -q main; git commit -qam Back`,
    ["submodule-unknown lib false"],
  ],
  [
    "a URL that does not exist",
    "sed -i s/library/gone/ .gitmodules; git commit -qam Move",
    ["submodule-unreachable lib true"],
  ],
  [
    "a folder on this machine",
    "git config -f .gitmodules submodule.lib.url $PWD/lib; git commit -qam Move",
    ["submodule-unreachable lib true"],
  ],
  ["no URL", "git clone -q lib clone; git add clone; git commit -qm Clone", ["submodule-unreachable clone true"]],
])("a pointer to %s", async ([, script, expected]) => {
  const world = await withLibrary();
  expect((await world.finish(await world.workspace(), script)).findings).toEqual(expected);
});

test("a remote that is down gives no verdict on a pointer", async () => {
  const world = await withLibrary();
  const workspace = await world.workspace();
  world.server.close();
  await expect(world.finish(workspace, INSIDE)).rejects.toThrow("Asking a submodule's remote failed");
});

test.for([
  ["committed", INSIDE],
  ["uncommitted", "echo mine >lib/version"],
])("work that is %s inside a submodule is kept and named, and the next workspace can be made", async ([, script]) => {
  const world = await withLibrary();
  const workspace = await world.workspace();
  await world.does(workspace, "echo built >lib/by-setup");
  const { sha, left } = await world.finish(workspace, script);
  expect(left).toMatchObject([{ path: "lib" }]);
  const ref = left[0].reason.split(" ").at(-1);
  expect([world.inMirror(`git show ${ref}:version`), world.filesAt(ref)]).toEqual(["mine", ["version"]]);
  expect(await world.does(await world.workspace({ start: sha }), "git status --short")).toBe("");
});
