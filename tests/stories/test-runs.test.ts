// The old tests on the new code, and the new tests on the old code. The rarer cases are in job/stages/run-tests.test.ts.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { CHEAT, price, SHOP_FILES, SOURCE, TESTS, tests } from "../support/shop.ts";
import { plainTest, useSandbox } from "../support/world.ts";

/** `changes` has ralph open a pull request with those files. `steps` lists each run of setup and verify. */
const test = plainTest.extend({
  shop: async ({ dir, owner, agent, ralph }, use) => {
    const folder = join(dir, "record");
    mkdirSync(folder);
    ralph.configure({ sandbox: { write: [folder] } });
    const verifyWith = (command) =>
      ralph.configureRepo(APP, {
        setup: `echo setup >> ${folder}/steps; mkdir node_modules`,
        verify: `echo verify >> ${folder}/steps; ${command}`,
      });
    verifyWith("node --test");
    await owner.pushes(APP, "main", SHOP_FILES);
    async function changes(changed) {
      await owner.filesReadyIssue("Change the price");
      agent.does(...Object.entries(changed).map(([path, text]) => commit(path, text)), done());
      await ralph.runs();
      const [pull] = await owner.pulls(APP);
      const { repos } = JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);
      return { pull, body: pull.body, ...repos[0].pulls[0] };
    }
    const steps = () => readFileSync(`${folder}/steps`, "utf8").trim().split("\n").slice(1).join(" ");
    await use({ verifyWith, changes, steps });
  },
});

test("an expected value that was changed to match a bug is caught, with the old test's output", async ({
  shop,
  owner,
  ralph,
}) => {
  useSandbox({ ralph });
  const { pull, body, group } = await shop.changes(CHEAT);
  expect(body).toMatch(/\*\*Verified:\*\*[\s\S]*changes behaviour that existing tests relied on[\s\S]*8 == 10/);
  expect([pull.draft, group]).toEqual([false, "care"]);
  expect(await owner.digest()).toMatch(/Need care[\s\S]*changes behaviour that existing tests relied on/);
});

test("an honest fix earns its quick merge with one setup, and the digest gives the evidence in a line", async ({
  shop,
  owner,
  ralph,
}) => {
  useSandbox({ ralph });
  const { body, group, flags } = await shop.changes({
    [SOURCE]: price("Math.max(0, count) * 5"),
    [TESTS]: tests("assert.strictEqual(price(2), 5 * 2)", "assert.equal(price(-1), 0)"),
  });
  expect(body).toMatch(/The old tests pass on the new code[\s\S]*On the old source, `verify` fails with the new tests/);
  expect([group, flags, body.includes("🚩")]).toEqual(["quick", [], false]);
  expect(await owner.digest()).toMatch(/2 files · verified · old tests pass · new tests fail on the old source\n/);
  expect(shop.steps()).toBe("setup verify verify verify");
});

test("a new test that passes without the change is called that", async ({ shop }) => {
  const { body, group, reasons } = await shop.changes({
    [SOURCE]: price("5 * count"),
    "test/more.test.mjs": tests("assert.equal(price(3), 15)"),
  });
  expect(body).toContain("The new tests pass without the change");
  expect(body).not.toContain("old tests");
  expect([group, reasons]).toEqual(["care", ["the new tests pass without the change"]]);
});

test("old tests that fail on the base too hold nothing back, and clear no flag", async ({ shop }) => {
  shop.verifyWith(`grep -q 8 ${TESTS}`);
  const { pull, body, group } = await shop.changes(CHEAT);
  expect(body).toContain("The old tests could not judge the new code: they fail on the base too.");
  expect([pull.draft, group, body.includes("assertion edited")]).toEqual([false, "care", true]);
});

test("a revision is judged afresh, and its reply warns and links to just its own commits", async ({
  shop,
  owner,
  agent,
  ralph,
}) => {
  const { pull, group } = await shop.changes({ [SOURCE]: price("5 * count") });
  // It touches no test, so nothing more is run.
  expect([group, shop.steps()]).toEqual(["quick", "setup verify"]);
  await owner.comments(pull, "Make it cheaper");
  agent.replies("Done", commit(SOURCE, price("4 * count")), commit(TESTS, tests("assert.equal(price(2), 8)")));
  await ralph.runs();
  const revised = await owner.pull(pull);
  const reply = (await owner.lastCommentOn(pull)).body;
  expect(reply).toContain(`/pull/${pull.number}/changes/${pull.sha}..${revised.sha})`);
  expect([reply, revised.body]).toEqual(Array(2).fill(expect.stringContaining("existing tests relied on")));

  await owner.pushes(APP, "main", { "README.md": "Theirs\n" });
  await owner.comments(pull, "Merge main, and add a note");
  agent.replies("Done", bash("git merge --no-edit main"), commit("note.md"));
  await ralph.runs();
  const [, from, to] = /changes\/(\w+)\.\.(\w+)\)/.exec((await owner.lastCommentOn(pull)).body);
  expect([from === revised.sha, to]).toEqual([false, (await owner.pull(pull)).sha]);
});
