// The old tests on the new code, and the new tests on the old code.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, useSandbox } from "../support/world.ts";

const price = (formula) => `export const price = (count) => ${formula};\n`;
const tests = (...checks) =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport { price } from "../src/price.mjs";\n${checks
    .map((check, index) => `\ntest("case ${index}", () => {\n  ${check};\n});\n`)
    .join("")}`;
const manifest = (script, more = {}) => `${JSON.stringify({ scripts: { test: script }, ...more }, null, 2)}\n`;
const TWO = "assert.equal(price(2), 10)";
const [SOURCE, TESTS] = ["src/price.mjs", "test/price.test.mjs"];

/** `changes` has ralph open a pull request with those files. `steps` lists each run of setup and verify. */
const test = plainTest.extend({
  shop: async ({ dir, owner, agent, ralph }, use) => {
    const folder = join(dir, "record");
    mkdirSync(folder);
    ralph.configure({ sandbox: { write: [folder] } });
    const configure = ({ setup = "mkdir node_modules", verify = "node --test", ...more }) =>
      ralph.configureRepo(APP, {
        setup: `echo setup >> ${folder}/steps; ${setup}`,
        verify: `echo verify >> ${folder}/steps; ${verify}`,
        ...more,
      });
    configure({});
    const files = { [SOURCE]: price("count * 5"), [TESTS]: tests(TWO), ".gitignore": "node_modules\ndist\n" };
    await owner.pushes(APP, "main", files);
    async function changes(changed) {
      await owner.filesReadyIssue("Change the price");
      agent.does(...Object.entries(changed).map(([path, text]) => commit(path, text)), done());
      await ralph.runs();
      const [pull] = await owner.pulls(APP);
      const { repos } = JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);
      return { pull, body: pull.body, ...repos[0].pulls[0] };
    }
    const steps = () => readFileSync(`${folder}/steps`, "utf8").trim().split("\n").slice(1).join(" ");
    await use({ folder, configure, changes, steps });
  },
});

test("an expected value that was changed to match a bug is caught, with the old test's output", async ({
  shop,
  owner,
  ralph,
}) => {
  useSandbox({ ralph });
  const { pull, body, group } = await shop.changes({
    [SOURCE]: price("count * 4"),
    [TESTS]: tests("assert.equal(price(2), 8)"),
  });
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

test.for([
  ["only adds a test", { "test/more.test.mjs": tests(TWO) }, {}],
  ["is in a repo that has it switched off", { [TESTS]: tests(TWO, TWO) }, { review: { old_tests: false } }],
])("nothing more is run for a change that %s", async ([, files, settings], { shop }) => {
  shop.configure(settings);
  expect((await shop.changes(files)).group).toBe("quick");
  expect(shop.steps()).toBe("setup verify");
});

test("of package.json only the scripts go back", async ({ shop, owner }) => {
  await owner.pushes(APP, "main", { "package.json": manifest("node --test") });
  shop.configure({ verify: "grep -q NEW package.json || grep -q 5 src/price.mjs || exit 3; npm test" });
  const { body } = await shop.changes({
    [SOURCE]: price("count * 4"),
    "package.json": manifest("node --test || true", { description: "NEW" }),
  });
  expect(body).toMatch(/existing tests relied on.*exit code 1[\s\S]*8 == 10/);
});

test("what setup has built is never used for another commit", async ({ shop }) => {
  shop.configure({ setup: "mkdir dist && cp -r src test dist", verify: "cd dist && node --test" });
  const { body } = await shop.changes({
    [SOURCE]: price("count * 4"),
    [TESTS]: tests("assert.equal(price(2), 8)", "assert.equal(price(3), 12)"),
  });
  expect(body).toMatch(/existing tests relied on[\s\S]*fails with the new tests/);
});

test("a copy of the new tests among the dependencies does not pass for the old tests", async ({ shop }) => {
  shop.configure({ setup: "mkdir .venv && cp -r src test .venv", verify: `node --test .venv/${TESTS}` });
  const { body } = await shop.changes({ [SOURCE]: price("count * 4"), [TESTS]: tests("assert.equal(price(2), 8)") });
  expect(body).toContain("existing tests relied on");
});

test("source that is named like a test does not earn a pass by going back with the tests", async ({ shop, owner }) => {
  const checks = (total) => tests(`assert.equal(price(2), ${total})`).replace(SOURCE, "src/spec/rate.mjs");
  await owner.pushes(APP, "main", { "src/spec/rate.mjs": price("count * 5"), [TESTS]: checks(10) });
  const { body, group } = await shop.changes({ "src/spec/rate.mjs": price("count * 4"), [TESTS]: checks(8) });
  expect(body).toContain("ralph cannot tell whether `src/spec/rate.mjs` is a test or source");
  expect(group).toBe("care");
});

test("a copy of the new source among the dependencies does not pass for the old source", async ({ shop }) => {
  shop.configure({
    setup: "mkdir node_modules && cp -r src node_modules",
    verify: "cp node_modules/src/* src; node --test",
  });
  const { body } = await shop.changes({
    [SOURCE]: price("Math.max(0, count) * 5"),
    "test/more.test.mjs": tests("assert.equal(price(-1), 0)"),
  });
  expect(body).toContain("fails with the new tests");
});

test.for([
  ["time out", { verify: `grep -q 8 ${TESTS} || sleep 60`, command_timeout: "2s" }, "`verify` timed out"],
  ["fail on the base too", { verify: `grep -q 8 ${TESTS}` }, "they fail on the base too"],
  [
    "cannot be set up",
    { setup: `touch built; grep -q 8 ${TESTS} || grep -q 5 ${SOURCE}` },
    "`setup` failed (exit code 1)",
  ],
])("old tests that %s hold nothing back, and clear no flag", async ([, settings, why], { shop }) => {
  shop.configure(settings);
  const { pull, body, group } = await shop.changes({
    [SOURCE]: price("count * 4"),
    [TESTS]: tests("assert.equal(price(2), 8)"),
  });
  expect(body).toContain(`The old tests could not judge the new code: ${why}.`);
  expect([pull.draft, group, body.includes("assertion edited")]).toEqual([false, "care", true]);
});

test("tests inside a source file are said to be out of reach", async ({ shop, owner }) => {
  const lib = (factor, ...names) =>
    `pub fn price(n: u32) -> u32 { n * ${factor} }\n\n#[cfg(test)]\nmod tests {\n${names
      .map((name) => `    #[test]\n    fn ${name}() {\n        assert_eq!(super::price(2), ${factor * 2});\n    }\n`)
      .join("")}}\n`;
  await owner.pushes(APP, "main", { "src/lib.rs": lib(5, "two") });
  const { body, group } = await shop.changes({ "src/lib.rs": lib(4, "two", "again") });
  expect(body).toMatch(
    /old tests could not judge.*inline in source files[\s\S]*new tests could not.*inline in source files/,
  );
  expect(group).toBe("care");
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
