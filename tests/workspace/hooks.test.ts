import { join } from "node:path";
import { expect, test } from "vitest";
import { fetchMirror } from "../../src/workspace/mirror.ts";
import { followForm } from "../../src/workspace/own-commits.ts";
import { planForm, renderInForm, SALVAGE_MESSAGE } from "../../src/workspace/plan-message.ts";
import { saveWork } from "../../src/workspace/save-work.ts";
import { vetSalvage } from "../../src/workspace/vet-salvage.ts";
import { beginMerge, markReady } from "../../src/workspace/workspace.ts";
import { testWorld } from "./fixture.ts";
import { identity, write } from "./world.ts";

const SIGNED = "\n\nSigned-off-by: owner <owner@example.com>";
const SETUP = "git config core.hooksPath .githooks";
const NO_TODO = 'if git diff --cached | grep -q "^+.*TODO"; then echo "no TODO, please"; exit 1; fi';

test.for([
  [[], ["Add a map"], "Work on #1"],
  [[], ["fix(api)!: a", "feat: b", "Start"], "chore: work on #1"],
  [["feat: a"], ["Start"], "chore: work on #1"],
  [["Add a"], ["fix: a", "Note: b", "Start"], "Work on #1"],
  [["[APP-12] Add a"], ["[APP-3] Start"], "[APP-12] Work on #1"],
  [[`Add a${SIGNED}`], ["Start"], `Work on #1${SIGNED}`],
  [[], [`fix: a${SIGNED}`], `chore: work on #1${SIGNED}`],
])("after %j on a base with %j, ralph writes %j", ([onBranch, onBase, expected]) => {
  const form = planForm(onBranch, onBase);
  expect(renderInForm("Work on #1", form, identity)).toBe(expected);
  expect(renderInForm(expected, form, identity)).toBe(expected);
});

/** `mode` is that of the sandbox, which is slower when on. stories/git-features.test.ts runs a pre-commit hook with it on. */
async function withHooks(hooks, { mode = "off" } = {}) {
  const world = await testWorld();
  const scripts = Object.entries(hooks).map(([name, script]) => [`.githooks/${name}`, `#!/bin/sh\n${script}\n`]);
  write(world.origin, Object.fromEntries(scripts), 0o755);
  const base = world.commit({});
  let sessions = 0;
  const prepare = async (start) => {
    const workspace = await world.workspace({ start, mode });
    await world.does(workspace, SETUP);
    return workspace;
  };
  return {
    ...{ ...world, base, prepare },
    async session(script, start = base, workspace = undefined) {
      const place = workspace ?? (await prepare(start));
      await markReady(place);
      await world.does(place, `add() { echo $1 >$1; git add $1; git commit -qnm "\${2:-Add $1}"; }; ${script}`);
      return (await saveWork(place, { ref: `refs/attempts/1/${++sessions}`, message: SALVAGE_MESSAGE })).sha;
    },
    vet: (head, options = {}) =>
      vetSalvage(world.mirror, {
        ...{ head, base, identity, prepare, secrets: world.secrets, salvaged: [], includesPushed: true },
        ...{ timeoutMs: 100_000, logFile: join(world.root, "log"), ...options },
      }),
    /** Each commit's subject and files, oldest first. */
    history: (head) => world.inMirror(`git log --reverse --name-only --format=%s ${base}..${head}`).split(/\n+/),
  };
}

test.for([
  ["as they are", "true"],
  ["switched off", "git config core.hooksPath /dev/null"],
  ["edited", "echo '#!/bin/sh' >.githooks/pre-commit"],
])("a file that the hooks refuse stays in the mirror, when the agent leaves them %s", async ([, script]) => {
  const { session, vet, history, filesAt } = await withHooks({ "pre-commit": NO_TODO });
  const saved = await session(`add one; ${script}; echo TODO >bad; echo 1 >fine; echo 2 >good`);
  const { head, refused } = await vet(saved);
  expect(history(head)).toEqual(["Add one", "one", SALVAGE_MESSAGE, "fine", "good"]);
  expect(refused[0]).toEqual({ path: "bad", reason: expect.stringMatching(`no TODO, please.*${saved.slice(0, 12)}`) });
  expect(filesAt(saved)).toContain("bad");
  expect(await vet(head)).toEqual({ kind: "vetted", head, refused: [] });
});

test("what a formatting hook mends is committed as mended", async () => {
  const { session, vet, inMirror } = await withHooks({
    "pre-commit": "grep -q ugly new || exit 0; echo neat >new; exit 1",
  });
  const { head, refused } = await vet(await session("echo ugly >new"));
  expect([inMirror(`git show ${head}:new`), refused]).toEqual(["neat", []]);
});

test("the message is one that the commit-msg hook accepts", async () => {
  const rule = `grep -q '^fix(app): ' "$1" && grep -q ^Signed-off-by "$1"`;
  const { session, vet, inMirror } = await withHooks({ "commit-msg": rule }, { mode: "required" });
  const { head } = await vet(await session("add one 'fix(app): add one'; echo 2 >two"));
  expect(inMirror(`git log -1 --format=%B ${head}`)).toBe(
    `fix(app): save work that the agent left uncommitted${SIGNED}`,
  );
});

test("a hook that never ends lets nothing through", async () => {
  const { session, vet, base } = await withHooks({ "pre-commit": "exec tail -f /dev/null" });
  const { head, refused } = await vet(await session("echo 1 >one; echo 2 >two"), { timeoutMs: 1 });
  expect(head).toBe(base);
  expect(refused.map(({ reason }) => reason)).toEqual(Array(2).fill(expect.stringContaining("did not finish")));
});

test.for([
  ["interrupted", false, [SALVAGE_MESSAGE, "mended", "Mend", "mended", SALVAGE_MESSAGE, "good"]],
  [
    "pushed",
    true,
    [SALVAGE_MESSAGE, "bad", "good", "mended", "Mend", "mended", expect.stringMatching(/^Apply/), "bad"],
  ],
])("work that was saved whole and %s meets the hooks once it is finished", async ([, isPushed, expected]) => {
  const { session, vet, history, inMirror, filesAt, origin } = await withHooks({ "pre-commit": NO_TODO });
  const saved = await session("echo TODO | tee bad >mended; echo 1 >good");
  if (isPushed) inMirror(`git push -q "${origin}" ${saved}:refs/heads/ralph/1`);
  const { head, refused } = await vet(await session("add mended Mend", saved));
  expect(history(head)).toEqual(expected);
  expect([refused.map(({ path }) => path), filesAt(head).includes("bad")]).toEqual([["bad"], false]);
});

test.for([
  ["beside it stays out", "echo both >a.txt; echo TODO >bad", { kind: "vetted", refused: [{ path: "bad" }] }],
  ["that resolves it stops it", "echo TODO >a.txt", { kind: "merge-refused", refused: [{ path: "a.txt" }] }],
])("when ralph completes a merge, a refused file %s", async ([, script, expected]) => {
  const world = await withHooks({ "pre-commit": NO_TODO });
  const start = await world.session("echo ours >a.txt; git commit -qam Ours");
  const base = world.commit({ "a.txt": "theirs\n" });
  const workspace = await world.prepare(start);
  await beginMerge(workspace, { sha: base, message: "Merge main into ralph/1" });
  const saved = await world.session(`${script}; git add -A; ! git commit -q --no-edit`, start, workspace);
  const vetted = await world.vet(saved, { base, salvaged: ["a.txt", "bad"] });
  expect(vetted).toMatchObject(expected);
  if (vetted.head) expect(world.filesAt(vetted.head)).toEqual([".githooks/pre-commit", "a.txt"]);
});

test("ralph's unpushed messages take the repo's form, and the agent's commits keep all but their ids", async () => {
  const { owner, commit, mirror, importWork, inMirror } = await testWorld();
  const base = commit({}, `feat: begin${SIGNED}`);
  await fetchMirror(mirror, { base: "main" });
  owner("git checkout -qb work");
  commit({ one: "" }, SALVAGE_MESSAGE);
  const head = commit({ two: "" }, "Add two\n\nWith a body.");
  importWork();
  const reworded = await followForm(mirror, { head, base, identity });
  const show = (sha) => inMirror(`git log -1 --format='%T %an %ad %cd %B' ${sha}`);
  expect(show(reworded)).toBe(show(head));
  expect(show(`${reworded}~`)).toContain(`chore: save work that the agent left uncommitted${SIGNED}`);
  expect(await followForm(mirror, { head: reworded, base, identity })).toBe(reworded);
});
