// After `verify` has passed, ralph runs the old tests on the new source, and the new tests on the old source.
// For each run some files "go back": they are replaced with the base's version.
import { join } from "node:path";
import { expect, test } from "vitest";
import { readChanges } from "../../../src/evidence/read-changes.ts";
import { withoutClearedFlags } from "../../../src/evidence/test-runs.ts";
import { prepareTestRuns } from "../../../src/job/stages/run-tests.ts";
import { renderTestRuns } from "../../../src/posts/render-evidence.ts";
import { read } from "../../config/read.ts";
import { CHEAT, price, SHOP_FILES, SOURCE, TESTS, tests } from "../../support/shop.ts";
import { testWorld } from "../../workspace/fixture.ts";
import { identity } from "../../workspace/world.ts";

/** Changes the files in `folder`, so that ralph cannot recognise them as copies. */
const compile = (folder) => `echo // built | tee -a ${folder}/*/*`;
const manifest = (script, more = {}) => `${JSON.stringify({ scripts: { test: script }, ...more }, null, 2)}\n`;

/**
 * What the pull request says of the two runs, and the flags that are left. `settings` are those of a repo in the config,
 * and `onBase` are files that the base has besides the shop's.
 */
async function judge(changed, settings = {}, onBase = {}) {
  const { mirror, main, commit, importWork, sandboxWith, secrets, paths, root } = await testWorld({
    ...SHOP_FILES,
    ...onBase,
  });
  const head = commit(changed);
  importWork();
  const entry = { name: "acme/app", setup: "mkdir node_modules", verify: "node --test", ...settings };
  const [config] = read(JSON.stringify({ repos: [entry] })).repos;
  const repo = {
    ...{ id: "app", config, mirror, identity, secrets, signal: new AbortController().signal, setUpBases: new Set() },
    ...{ policy: sandboxWith({ mode: "off" }), workspaces: paths.workspaces, logs: join(root, "logs") },
  };
  const [change] = await readChanges(mirror.git, main, [head], { verify: config.verify, carePaths: [] });
  const base = { name: "main", sha: main };
  const job = { id: "1", branch: { name: "ralph/1", head, change, target: base } };

  const { kept, run } = await prepareTestRuns(
    job,
    { name: "1", branch: "ralph/1", start: head, base },
    config.verify,
    repo,
  );
  if (kept) expect(await kept.tryFirst(config.verify)).toEqual({ kind: "passed" });
  const runs = await run();
  return {
    text: renderTestRuns(runs),
    flags: withoutClearedFlags(change, runs.oldTests?.kind).flags.map(({ kind }) => kind),
  };
}

test("nothing is run or flagged for a change that only adds a test", async () => {
  expect(await judge({ "test/more.test.mjs": SHOP_FILES[TESTS] })).toEqual({ text: "", flags: [] });
});

test("nothing is run in a repo that has it switched off", async () => {
  expect(await judge(CHEAT, { review: { old_tests: false } })).toEqual({ text: "", flags: ["assertion-edited"] });
});

test("of package.json only the scripts go back", async () => {
  const { text } = await judge(
    { [SOURCE]: price("count * 4"), "package.json": manifest("node --test || true", { description: "NEW" }) },
    { verify: "grep -q NEW package.json || grep -q 5 src/price.mjs || exit 3; npm test" },
    { "package.json": manifest("node --test") },
  );
  expect(text).toMatch(/existing tests relied on.*exit code 1[\s\S]*8 == 10/);
});

test("what setup has built is never used for another commit", async () => {
  const { text } = await judge(
    { ...CHEAT, [TESTS]: tests("assert.equal(price(2), 8)", "assert.equal(price(3), 12)") },
    { setup: `mkdir dist && cp -r src test dist && ${compile("dist")}`, verify: `cd dist && node ${TESTS}` },
  );
  expect(text).toMatch(/existing tests relied on[\s\S]*fails with the new tests/);
});

test("a copy of the new tests among the dependencies does not pass for the old tests", async () => {
  const { text } = await judge(CHEAT, { setup: "mkdir .venv && cp -r src test .venv", verify: `node .venv/${TESTS}` });
  expect(text).toContain("existing tests relied on");
});

test("a build of the new source among the dependencies does not pass for the old source", async () => {
  const { text } = await judge(
    { [SOURCE]: price("Math.max(0, count) * 5"), "test/more.test.mjs": tests("assert.equal(price(-1), 0)") },
    {
      setup: `mkdir node_modules && cp -r src node_modules && ${compile("node_modules")}`,
      verify: "cp node_modules/src/* src; node --test",
    },
  );
  expect(text).toContain("fails with the new tests");
});

test("source that is named like a test does not earn a pass by going back with the tests", async () => {
  const rate = (factor) => ({
    "src/spec/rate.mjs": price(`count * ${factor}`),
    [TESTS]: tests(`assert.equal(price(2), ${factor * 2})`).replace(SOURCE, "src/spec/rate.mjs"),
  });
  const { text, flags } = await judge(rate(4), {}, rate(5));
  expect(text).toContain("ralph cannot tell whether `src/spec/rate.mjs` is a test or source");
  expect(flags).toContain("assertion-edited");
});

test.for([
  ["time out", { verify: `grep -q 8 ${TESTS} || sleep 60`, command_timeout: "2s" }, "`verify` timed out"],
  [
    "cannot be set up",
    { setup: `touch built; grep -q 8 ${TESTS} || grep -q 5 ${SOURCE}` },
    "`setup` failed (exit code 1)",
  ],
])("old tests that %s clear no flag", async ([, settings, why]) => {
  const { text, flags } = await judge(CHEAT, settings);
  expect(text).toContain(`The old tests could not judge the new code: ${why}.`);
  expect(flags).toEqual(["assertion-edited"]);
});

test("tests inside a source file are said to be out of reach", async () => {
  const lib = (factor, ...names) =>
    `pub fn price(n: u32) -> u32 { n * ${factor} }\n\n#[cfg(test)]\nmod tests {\n${names
      .map((name) => `    #[test]\n    fn ${name}() {\n        assert_eq!(super::price(2), ${factor * 2});\n    }\n`)
      .join("")}}\n`;
  const { text, flags } = await judge({ "src/lib.rs": lib(4, "two", "again") }, {}, { "src/lib.rs": lib(5, "two") });
  expect(text).toMatch(
    /old tests could not judge.*inline in source files[\s\S]*new tests could not.*inline in source files/,
  );
  expect(flags).toEqual(["assertion-edited"]);
});
