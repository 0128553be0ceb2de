import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { findCheckout } from "../../../src/loop/checkout.ts";
import { chooseTask } from "../../../src/loop/choose-task.ts";
import { DEFAULT_SIGNAL } from "../../../src/loop/core/signal.ts";
import { makeCheckout, prdOf, story } from "./checkout.ts";

const TWO = prdOf([story("A"), story("B")]);
const HALF = prdOf([story("A", { passes: true }), story("B")]);
const NEXT = prdOf([story("X")], "ralph/search");
const ARCHIVE = "archive/2026-03-04-cart";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  repo: async ({}, use) => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "ralph-prd-")));
    const env = { PATH: "/usr/local/bin:/usr/bin:/bin", HOME: root };
    const clock = { now: () => new Date(2026, 2, 4, 12).getTime() };
    /** What the engine does before the first iteration. */
    const begin = async (file = "prd.json", { tree = root, signal = new AbortController().signal } = {}) => {
      const task = await chooseTask({ kind: "file", path: join(tree, file) }, DEFAULT_SIGNAL, {
        cwd: root,
        env,
        clock,
      });
      const warnings = await task.prepare(await findCheckout(tree, env, signal));
      const verdict = await task.judge(null);
      return { task, warnings: [...warnings, ...(verdict.warnings ?? [])] };
    };
    const link = (path, target) => {
      rmSync(join(root, path), { recursive: true, force: true });
      symlinkSync(target, join(root, path));
    };
    await use({ ...makeCheckout(root, { "prd.json": TWO }), begin, link });
    rmSync(root, { recursive: true, force: true });
  },
});

test("the file decides, whatever the agent says", async ({ repo }) => {
  const { task } = await repo.begin();
  repo.write("prd.json", HALF);
  expect(await task.judge({ kind: "complete" })).toEqual({
    complete: false,
    verify: true,
    warnings: [expect.stringContaining("still open: B")],
  });
  expect(task.stories().map(({ state }) => state)).toEqual(["done", "current"]);
  repo.write("prd.json", TWO.replaceAll("false", "true"));
  expect((await task.judge(null)).complete).toBe(true);
});

test.for([
  ["corrupts the file", HALF.slice(0, 90)],
  ["removes the open story", prdOf([story("A", { passes: true })])],
  ["empties the list", prdOf([])],
  ["deletes the file", null],
])("the last good copy comes back when the agent %s", async ([, damaged], { repo }) => {
  const { task } = await repo.begin();
  repo.write("prd.json", HALF);
  await task.judge(null);
  if (damaged) repo.write("prd.json", damaged);
  else rmSync(join(repo.root, "prd.json"));
  const { complete, warnings } = await task.judge(null);
  expect([complete, repo.read("prd.json")]).toEqual([false, HALF]);
  expect(warnings).toEqual([expect.stringContaining("is restored")]);
  if (damaged) expect(readFileSync(warnings[0].split("is now ")[1], "utf8")).toBe(damaged);
});

test("after a crash that left the file broken, the error names the last good copy", async ({ repo }) => {
  await repo.begin();
  repo.write("prd.json", "{");
  const { hint } = await repo.begin().catch((error) => error);
  expect(readFileSync(hint.split("last good copy is ")[1], "utf8")).toBe(TWO);
});

test("stories that went missing between two loops are named, and kept", async ({ repo }) => {
  await repo.begin();
  repo.write("prd.json", prdOf([story("A", { passes: true })]));
  const [, kept] = /since the last loop: B\. They are still in (.+)/.exec((await repo.begin()).warnings.join("\n"));
  expect(readFileSync(kept, "utf8")).toBe(TWO);
});

test("a loop started again from main goes on from where its branch stands", async ({ repo }) => {
  expect((await repo.begin()).warnings).toEqual([]);
  repo.write("prd.json", HALF);
  repo.commit();
  repo.git("switch", "-q", "main");
  const { task } = await repo.begin();
  expect([repo.git("branch", "--show-current"), task.stories()[0].state]).toEqual(["ralph/cart", "done"]);
});

test("uncommitted edits in the way of the branch are an error, and are kept", async ({ repo }) => {
  await repo.begin();
  repo.write("prd.json", HALF);
  repo.commit();
  repo.git("switch", "-q", "main");
  repo.write("prd.json", `${TWO}\n`);
  await expect(repo.begin()).rejects.toThrow(/could not be put on the PRD's branch/);
  expect(repo.read("prd.json")).toBe(`${TWO}\n`);
});

test("the default branch earns a warning, and a name that is no branch an error", async ({ repo }) => {
  repo.write("prd.json", prdOf([story("A")], "main"));
  expect((await repo.begin()).warnings).toEqual([expect.stringContaining("default branch, main")]);
  for (const name of ["--orphan=x", "a b", "@{-1}"]) {
    repo.write("prd.json", prdOf([story("A")], name));
    await expect(repo.begin()).rejects.toThrow(/not one that git accepts/);
  }
});

test("a new branch name archives the previous PRD and log, once", async ({ repo }) => {
  const { task } = await repo.begin();
  const log = `${repo.read("progress.txt")}Did A.\n`;
  expect(log).toMatch(/^## Codebase Patterns\n/);
  repo.write("progress.txt", log);
  repo.write("prd.json", HALF);
  await task.judge(null);
  repo.write("prd.json", NEXT);
  expect((await repo.begin()).warnings).toEqual([expect.stringContaining(ARCHIVE)]);
  expect([repo.read(`${ARCHIVE}/prd.json`), repo.read(`${ARCHIVE}/progress.txt`)]).toEqual([HALF, log]);
  expect(repo.read("progress.txt")).not.toContain("Did A.");
  expect((await repo.begin()).warnings).toEqual([]);
});

test("a run of another tool is archived too, with its PRD taken from git", async ({ repo }) => {
  repo.write(".last-branch", "ralph/cart\n");
  repo.write("progress.txt", "# Ralph Progress Log\n");
  repo.write("prd.json", NEXT);
  repo.commit();
  await repo.begin();
  expect([repo.read(`${ARCHIVE}/prd.json`), repo.read(".last-branch")]).toEqual([TWO, "ralph/search\n"]);
});

test("a log that has grown too large is trimmed between iterations", async ({ repo }) => {
  const { task } = await repo.begin();
  const entries = Array.from({ length: 60 }, (_, n) => `## Entry ${n}\n${"Words. ".repeat(150)}\n---\n`);
  repo.write("progress.txt", repo.read("progress.txt") + entries.join(""));
  await task.judge(null);
  expect(repo.read("archive/progress.txt")).toContain(entries[0]);
  expect(repo.read("progress.txt")).not.toContain(entries[0]);
  expect(task.isBookkeeping(join(repo.root, "archive/progress.txt"))).toBe(true);
});

test("ralph writes through no link that the agent leaves", async ({ repo }) => {
  const { task } = await repo.begin();
  repo.write("private", "mine");
  for (const name of ["prd.json", "progress.txt"]) repo.link(name, "private");
  await expect(task.judge(null)).rejects.toThrow(/progress.txt is a symbolic link/);
  expect([repo.read("private"), repo.read("prd.json")]).toEqual(["mine", TWO]);
});

test("the prompt names the files where they are, and one beside the PRD replaces it", async ({ repo }) => {
  repo.write("scripts/ralph/prd.json", TWO);
  const { task } = await repo.begin("scripts/ralph/prd.json");
  expect(task.prompt()).toMatch(/`scripts\/ralph\/prd.json` and `scripts\/ralph\/progress.txt`.*set "passes": true/s);
  repo.write("scripts/ralph/PROMPT.md", "Mine\r\n");
  expect(task.prompt()).not.toContain("Mine");
  const { task: next } = await repo.begin("scripts/ralph/prd.json");
  expect([next.prompt(), next.note()]).toEqual(["Mine\r\n", expect.stringContaining("scripts/ralph/prd.json")]);
});

test("the person's prompt is read anew each time, but not through a link put in its place", async ({ repo }) => {
  repo.write("prompt.md", "First");
  const { task } = await repo.begin();
  repo.write("prompt.md", "Second");
  expect(task.prompt()).toBe("Second");
  repo.write("private", "mine");
  repo.link("prompt.md", "private");
  expect(() => task.prompt()).toThrow(/now leads to another file/);
});

test("a link in place of the PRD is not read, and one in place of its folder is not written through", async ({
  repo,
}) => {
  repo.write("plan/prd.json", TWO);
  repo.write("elsewhere/prd.json", TWO.replaceAll("false", "true"));
  const { task } = await repo.begin("plan/prd.json");
  repo.link("plan/prd.json", "../elsewhere/prd.json");
  expect(await task.judge(null)).toMatchObject({ complete: false, warnings: [expect.stringMatching(/restored\.$/)] });
  repo.link("plan", "elsewhere");
  await expect(task.judge(null)).rejects.toThrow(/now leads to another folder/);
  expect(repo.read("elsewhere/progress.txt")).toBeNull();
});

test("a worktree gets the uncommitted prompt and log, and is named when its branch is wanted again", async ({
  repo,
}) => {
  repo.write("prompt.md", "Mine");
  repo.write("progress.txt", "## Codebase Patterns\n- Money is in cents\n");
  repo.git("worktree", "add", "-qb", "loop", ".worktree");
  const tree = join(repo.root, ".worktree");
  const { task } = await repo.begin("prd.json", { tree });
  expect([task.prompt(), repo.read(".worktree/progress.txt")]).toEqual(["Mine", repo.read("progress.txt")]);
  await expect(repo.begin()).rejects.toMatchObject({
    message: `The PRD's branch ralph/cart is checked out in ${tree}.`,
    hint: expect.stringContaining("start the loop in that folder"),
  });
});

test("an iteration that ends on the default branch is brought back, and one on another is not", async ({ repo }) => {
  const { task } = await repo.begin();
  repo.write("prd.json", HALF);
  repo.commit();
  repo.git("switch", "-q", "main");
  expect((await task.judge(null)).warnings).toEqual([expect.stringContaining("left on main")]);
  expect([repo.git("branch", "--show-current"), task.stories()[0].state]).toEqual(["ralph/cart", "done"]);
  repo.git("switch", "-qc", "story-b");
  expect((await task.judge(null)).warnings).toEqual([expect.stringContaining("has left the PRD's branch")]);
  expect(repo.git("branch", "--show-current")).toBe("story-b");
});

test("damage is undone also when the loop is being stopped", async ({ repo }) => {
  const stop = new AbortController();
  const { task } = await repo.begin("prd.json", { signal: stop.signal });
  repo.write("prd.json", "{");
  stop.abort();
  await task.judge(null);
  expect(repo.read("prd.json")).toBe(TWO);
});

test("a PRD that was committed only on its branch is traced there", async ({ repo }) => {
  repo.write("new.json", TWO);
  await repo.begin("new.json");
  repo.commit();
  repo.git("switch", "-q", "main");
  await expect(repo.begin("new.json")).rejects.toMatchObject({ hint: expect.stringContaining("branch ralph/cart") });
});

test("stories that were left out are named at the end", async ({ repo }) => {
  repo.write("prd.json", prdOf([{ id: "A", status: "deferred" }]));
  expect((await (await repo.begin()).task.judge(null)).warnings).toEqual([expect.stringMatching(/^Not built.*: A\.$/)]);
});

test("a Markdown task file is its own prompt, and its boxes decide; a PROMPT.md's do not", async ({ repo }) => {
  for (const name of ["tasks.md", "PROMPT.md"]) repo.write(name, "- [ ] One\n- [ ] Two\n");
  const { task } = await repo.begin("tasks.md");
  repo.write("tasks.md", "- [x] One\n- [ ] Two\n");
  expect((await task.judge({ kind: "complete" })).complete).toBe(false);
  await task.verifyFailed("1 test failed");
  expect([task.prompt(), repo.read("progress.txt")]).toEqual(["- [ ] One\n- [ ] Two\n", null]);
  expect((await (await repo.begin("PROMPT.md")).task.judge({ kind: "complete" })).complete).toBe(true);
});

test("files with a byte that is not UTF-8 open with a warning, and are not written back", async ({ repo }) => {
  const notes = Buffer.from("Ren\xe9's notes\n", "latin1");
  repo.write(
    "prd.json",
    Buffer.from(JSON.stringify({ userStories: [{ id: "A", title: "Caf\xe9", passes: false }] }), "latin1"),
  );
  repo.write("progress.txt", notes);
  const { warnings } = await repo.begin();
  expect([...new Set(warnings)].filter((text) => text.includes("not UTF-8"))).toEqual([
    expect.stringContaining("progress.txt"),
    expect.stringContaining("Caf\ufffd"),
  ]);
  expect(readFileSync(join(repo.root, "progress.txt"))).toEqual(notes);
});
