import { expect, test } from "vitest";
import { failureEvent } from "../../src/model/event.ts";
import { emptyResult, renderRun } from "../../src/run/render-run.ts";

const repo = { name: "acme/app", isPrivate: false };
const failure = (number) => failureEvent(repo, number && { number, title: "Issue" }, "Setup failed. Tried again.");
const hold = (number, reason, detail = "Setup failed. Next at 20:05.", name = repo.name) => ({
  repo: name,
  number,
  title: "Issue",
  reason,
  detail,
});

test.for([
  [
    "a failure that holds a repo's issues",
    [failure(null)],
    [hold(1, "repo-failing"), hold(2, "backlog", "In the backlog."), hold(3, "repo-failing")],
    [
      "Held:",
      "acme/app#1 — Issue",
      "acme/app#3 — Issue",
      "These 2: Setup failed. Next at 20:05.",
      "acme/app#2 — Issue",
      "In the backlog.",
    ],
  ],
  [
    "a failure that holds one job",
    [failure(1)],
    [hold(1, "job-failing")],
    ["Held:", "acme/app#1 — Issue", "Setup failed. Next at 20:05."],
  ],
  [
    "a failure that no hold repeats",
    [failure(null)],
    [hold(1, "repo-failing", "Other.", "acme/site")],
    ["⏸ acme/app", "Setup failed. Tried again.", "Held:", "acme/site#1 — Issue", "Other."],
  ],
])("%s is printed once", ([, events, holds, lines]) => {
  const printed = renderRun({ ...emptyResult("idle", "done."), events, holds }).split("\n");
  expect(printed.map((line) => line.trim())).toEqual([...lines, "Run ended: done."]);
});
