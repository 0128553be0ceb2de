import { expect, test } from "vitest";
import { planSecondLook, withoutFailedFix } from "../../../src/job/stages/plan-second-look.ts";
import { stopped } from "../../../src/model/outcome.ts";

const BUG = { path: "a.ts", line: 1, problem: "An empty cart gives NaN.", fix: true };
const UNTRUE = { path: "", problem: "There are no tests.", fix: true };
const REWORDED = { description: "An empty cart is fine." };
const PASSED = { head: "passed" };

/** A job whose fix session has just ended, and has left the branch at `head`. */
const jobAfterFix = (findings, head, session) => ({
  branch: { head },
  stage: { kind: "check" },
  secondLook: { kind: "fixing", sha: "passed", findings, passed: PASSED },
  sessions: [{ role: "fix", ...session }],
});

// biome-ignore format: a table
test.for([
  ["a commit is a fix", [BUG], "fixed", {}, true],
  ["saying that it is done is not", [BUG], "passed", {}, false],
  ["nor is a new description, for a line of code", [BUG], "passed", REWORDED, false],
  ["it is for an untrue description", [UNTRUE], "passed", REWORDED, true],
  ["but not beside another finding", [UNTRUE, BUG], "passed", REWORDED, false],
])("%s", ([, findings, head, fields, counts]) => {
  const job = jobAfterFix(findings, head, { report: { outcome: "done", summary: "Done.", ...fields } });
  const dropped = { branch: PASSED, secondLook: { left: findings, whyNotFixed: "Nothing was fixed. The agent said: Done." } };
  expect(withoutFailedFix(job)).toMatchObject(counts ? job : dropped);
});

test.for([
  ["crashes halfway", "half", { outcome: stopped("crash", "") }, "The fix was not finished. Claude Code crashed."],
  [
    "disputes the finding",
    "passed",
    { report: { outcome: "no_change", summary: "It is 0." } },
    "Nothing was fixed. The agent said: It is 0.",
  ],
])("a fix that %s is dropped", ([, head, session, whyNotFixed]) => {
  expect(withoutFailedFix(jobAfterFix([BUG], head, session))).toMatchObject({
    branch: PASSED,
    secondLook: { left: [BUG], whyNotFixed },
  });
});

test("a second look that gives no report has not run", () => {
  const sessions = [{ role: "second-look", outcome: stopped("no-report", "") }];
  const job = { secondLook: { kind: "looking", sha: "passed" }, sessions };
  expect(planSecondLook(job, { kind: "finished" }, true).secondLook).toEqual({
    kind: "not-run",
    why: "The agent ended without a report.",
  });
});
