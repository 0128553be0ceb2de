import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planBranch } from "../../src/job/plan-branch.ts";
import { issueOfBranch } from "../../src/model/branch-names.ts";

const branchFor = (title, rest = {}) =>
  planBranch({ issue: 12, title, last: null, onRemote: [], finished: [], ...rest });

test.each([
  ["Export a bundle", "ralph/12-export-a-bundle"],
  ["日本語", "ralph/12"],
  ["🎉", "ralph/12"],
  ["--help", "ralph/12-help"],
  ["a..b.lock", "ralph/12-a-b-lock"],
  ["Größe ändern", "ralph/12-groesse-aendern"],
  ["one two three four five six seven eight nine ten", "ralph/12-one-two-three-four-five-six-seven-eight"],
])("the title %j gives a branch that git accepts", (title, branch) => {
  expect(branchFor(title)).toBe(branch);
  expect(execFileSync("git", ["check-ref-format", "--branch", branch], { encoding: "utf8" }).trim()).toBe(branch);
});

test("saved work keeps its branch through a rename, and a finished branch is never used again", () => {
  expect(branchFor("New title", { onRemote: ["ralph/120-other", "ralph/12-old-title"] })).toBe("ralph/12-old-title");
  expect(branchFor("Title", { onRemote: ["ralph/12-title"], finished: ["ralph/12-title", "ralph/12-title-2"] })).toBe(
    "ralph/12-title-3",
  );
});

test("any title gives a branch that names its issue", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: "grapheme", maxLength: 200 }),
      (title) => issueOfBranch(branchFor(title)) === 12 && branchFor(title).length < 60,
    ),
    { seed: 4, numRuns: 200 },
  );
});
