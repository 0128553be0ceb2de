import { expect, test } from "vitest";
import { planFirstGroup } from "../../../src/report/stats/plan-first-group.ts";
import { wasRevisedAfter, wasRevisedSinceOpening } from "../../../src/report/stats/plan-revised.ts";

// Each digest shows a group, a head, the checks and, if GitHub does not know yet whether it conflicts, UNKNOWN.
test.each([
  ["CI is still running", ["care a pending"], null],
  ["CI ran, and then passed", ["care a pending", "quick a green"], "quick a"],
  ["it needed care, and was revised", ["care a green", "wait a green", "quick b green"], "care a"],
  ["it was quick, and drew a comment", ["quick a green", "wait a green"], "quick a"],
  ["CI was red, and was mended", ["wait a red", "care b pending", "quick b green"], "wait a"],
  ["it was revised before CI had a result", ["care a pending", "quick b green"], "quick b"],
  ["GitHub had not looked for conflicts", ["care a green UNKNOWN", "quick a green"], "quick a"],
  ["the repo has no CI", ["quick a none", "wait a none", "care b none"], "quick a"],
  ["CI started late", ["care a none", "care a pending", "quick a green", "wait a green"], "quick a"],
  ["CI ran only on a revision", ["care a not-run", "quick b green"], "care a"],
])("the first group when %s", (_, digests, expected) => {
  const first = digests
    .map((digest) => digest.split(" "))
    .reduce(
      (known, [group, head, checks, mergeable]) => planFirstGroup(known, { group, head, checks, mergeable }),
      null,
    );
  expect(first && `${first.group} ${first.head}`).toBe(expected);
});

/** Each is a commit and its parents. Those up to `b` were made before the pull request was opened. */
const commitsOf = (...lines) =>
  lines.map((line) => line.split(" ")).map(([sha, ...parents]) => ({ sha, parents, committedAt: sha > "b" ? 9 : 1 }));

test.each([
  ["nothing was pushed", [], false],
  ["a commit was added", ["c b"], true],
  ["the base was merged in twice", ["c b main", "d c main"], false],
  ["a commit was added before a merge of the base", ["c b", "d c main"], true],
  ["another branch was merged in", ["c main", "d b c"], true],
])("whether it was revised when %s", (_, later, expected) => {
  const commits = commitsOf("a main", "b a", ...later);
  expect(wasRevisedAfter("b", commits)).toBe(expected);
  expect(wasRevisedSinceOpening({ createdAt: 5, revisions: [] }, { commits, events: [] })).toBe(expected);
});

test("a force-push that only drops a commit is a revision", () => {
  const activity = { commits: commitsOf("a main"), events: [{ kind: "force-pushed" }] };
  expect(wasRevisedAfter("b", activity.commits)).toBe(true);
  expect(wasRevisedSinceOpening({ createdAt: 5, revisions: [] }, activity)).toBe(true);
});

test("a push that the body lists is a revision, whatever the date of its commit", () => {
  const activity = { commits: commitsOf("a main", "b a"), events: [] };
  expect(wasRevisedSinceOpening({ createdAt: 5, revisions: ["b: Renamed it"] }, activity)).toBe(true);
});
