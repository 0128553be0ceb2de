import { expect, test } from "vitest";
import { kindOf } from "../../src/evidence/file-kinds.ts";
import { withScriptsOf } from "../../src/evidence/package-scripts.ts";
import { planNewTests } from "../../src/evidence/plan-new-tests.ts";
import { planTestRuns } from "../../src/evidence/plan-test-runs.ts";
import { excerptOf } from "../../src/evidence/test-runs.ts";

const kind = (path) => kindOf(path, new Set());

// A path that starts with + is new. Each row ends with the files that go back for the old tests, and for the new ones.
test.for([
  [["a.js", "README.md"], false, null, null],
  [["a.js", "a.test.js", "README.md"], false, ["a.test.js"], null],
  [["a.js", "+b.test.js", "package.json"], true, null, ["a.js", "package.json"]],
  [["a.js", "test/fixtures/a.json", "+b.test.js"], true, ["test/fixtures/a.json", "b.test.js"], ["a.js"]],
  [["a.py", "+conftest.py"], false, ["conftest.py"], null],
  [["+b.test.js", "README.md"], true, null, null],
])("the runs for a change of %j", ([paths, addsTests, oldTests, newTests]) => {
  const files = paths.map((it) => ({
    path: it.replace("+", ""),
    kind: kind(it.replace("+", "")),
    isNew: it[0] === "+",
  }));
  const plan = planTestRuns(files, addsTests);
  expect([plan.oldTests, plan.newTests].map((it) => it?.map(({ path }) => path) ?? null)).toEqual([oldTests, newTests]);
});

test.for([
  ["a test", { "a.test.js": ['+test("a", () => {});'] }, "in-test-files"],
  ["a test in a file that shrinks", { "a.test.js": ["-a();", "-b();", '+test("a", () => {});'] }, "in-test-files"],
  ["an assertion", { "a_test.go": ["+\trequire.Equal(t, 1, One())"] }, "in-test-files"],
  ["a row of cases", { "a_test.go": ['+\t\t{"zero", 0},'] }, "in-test-files"],
  ["a shell test", { "tests/a.sh": ["+test 1 = 1"] }, "in-test-files"],
  ["a Rust test beside the code", { "src/lib.rs": ["+    #[test]", "+    fn adds() {}"] }, "inline"],
  [
    "imports and comments",
    { "a.test.js": ['+import b from "./b.js";', "+", "+// Why"], "a_test.go": ['+\t"fmt"'] },
    null,
  ],
  ["a moved test", { "a.test.js": ['-test("a", () => {});'], "b.test.js": ['+test("a", () => {});'] }, null],
  ["an edited test", { "a.test.js": ["-expect(a).toBe(1);", "+expect(a).toBe(2);"] }, null],
])("whether adding %s adds tests", ([, patches, expected]) => {
  const side = (lines, sign) =>
    lines.filter((it) => it[0] === sign).map((it, number) => ({ text: it.slice(1), number, changed: true }));
  const files = Object.entries(patches).map(([path, lines]) => ({
    path,
    hunks: [{ before: side(lines, "-"), after: side(lines, "+") }],
  }));
  expect(planNewTests(files, kind)).toBe(expected);
});

test.for([
  [
    '{ "v": 2,\r\n\t"scripts": {"t": "new"} }',
    '{"v":1,"scripts": { "t": "old" }}',
    '{ "v": 2,\r\n\t"scripts": { "t": "old" } }',
  ],
  ['{"v":2,"scripts":{"t":"new"}}', '{"v":1}', '{"v":2,"scripts":{}}'],
  ['{"v":2}', '{"v":1,"scripts":{"t":"old"}}', '{"v":1,"scripts":{"t":"old"}}'],
  ['{"v":2,"scripts":{"a":"1","b":"2"}}', '{"v":1,"scripts":{"b":"2","a":"1"}}', null],
  ["not JSON", "", null],
])("%j with the scripts of %j", ([text, other, expected]) => {
  expect(withScriptsOf(text, other)).toBe(expected);
});

test("a failure that many passes follow is still in the output", () => {
  const excerpt = excerptOf(`ok 1\nnot ok 2 - totals\n  8 == 10\n${"ok 3 - another\n".repeat(500)}# fail 1`);
  expect(excerpt).toMatch(/^not ok 2 - totals\n {2}8 == 10[\s\S]*# fail 1$/);
  expect(excerpt.length).toBeLessThan(3010);
});
