import { expect, test } from "vitest";
import { planSecondLook, withoutFailedFix } from "../../../src/job/stages/plan-second-look.ts";
import { stopped } from "../../../src/model/outcome.ts";

const BUG = { path: "a.ts", line: 1, problem: "An empty cart gives NaN.", fix: true };
const UNTRUE = { path: "", problem: "There are no tests.", fix: true };
const REWORDED = { description: "An empty cart is fine." };
const PASSED = { head: "passed" };

// biome-ignore format: a table
test.for([
  ["a commit is a fix", [BUG], "fixed", {}, true],
  ["saying that it is done is not", [BUG], "passed", {}, false],
  ["nor is a new description, for a line of code", [BUG], "passed", REWORDED, false],
  ["it is for an untrue description", [UNTRUE], "passed", REWORDED, true],
  ["but not beside another finding", [UNTRUE, BUG], "passed", REWORDED, false],
])("%s", ([, findings, head, fields, counts]) => {
  const job = {
    ...{ branch: { head }, stage: { kind: "check" }, secondLook: { kind: "fixing", sha: "passed", findings, passed: PASSED } },
    sessions: [{ role: "fix", report: { outcome: "done", summary: "Done.", ...fields } }],
  };
  const dropped = { branch: PASSED, secondLook: { left: findings, whyNotFixed: "Nothing was fixed. The agent said: Done." } };
  expect(withoutFailedFix(job)).toMatchObject(counts ? job : dropped);
});

test("a second look that gives no report has not run", () => {
  const sessions = [{ role: "second-look", outcome: stopped("no-report", "") }];
  const job = { secondLook: { kind: "looking", sha: "passed" }, sessions };
  expect(planSecondLook(job, { kind: "finished" }, true).secondLook).toEqual({
    kind: "not-run",
    why: "The agent ended without a report.",
  });
});
