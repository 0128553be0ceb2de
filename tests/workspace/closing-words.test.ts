import { expect, test } from "vitest";
import { withoutClosing } from "../../src/workspace/plan-message.ts";

test.for([
  ["Fixes #12", "Part of #12"],
  ["Add it\n\nCLOSES acme/app#12, resolved GH-12", "Add it\n\nPart of acme/app#12, Part of GH-12"],
  ["fix: #12 rounding", "fix: part of #12 rounding"],
  ["Close https://github.com/acme/app/issues/12", "Part of https://github.com/acme/app/issues/12"],
  ["Fixes #123, fixes acme/site#12, prefix #12", "Fixes #123, fixes acme/site#12, prefix #12"],
])("%j no longer closes issue 12", ([message, reworded]) => {
  expect(withoutClosing(message, { repo: "acme/app", issue: 12 })).toBe(reworded);
});
