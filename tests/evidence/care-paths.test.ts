import { expect, test } from "vitest";
import { planCarePaths } from "../../src/evidence/plan-care-paths.ts";
import { readPatched } from "../support/patches.ts";

const file = (path, oldPath = path) => ({ path, oldPath, created: false, deleted: false, isOpaque: false, hunks: [] });

test.each([
  ...["src/billing", "src/billing/", "./src/billing/**", "/src/billing/*", "billing", "src/{billing,tax}"].flatMap(
    (it) => [
      [it, "src/billing/tax/.rates.ts", true],
      [it, "src/billing-docs/a.ts", false],
    ],
  ),
  ["src/billing", "web/src/billing/a.ts", false],
  ["./billing", "src/billing/a.ts", false],
  ["*.sql", "a.sql", true],
  ["*.sql", "db/.old/a\nb.sql", true],
  ["*.sql", "a.sqlite", false],
  ["app/(shop)/[id]", "app/(shop)/[id]/page.tsx", true],
  ["src !*.md", "src/a.ts", true],
  ["src !*.md", "src/a.md", false],
  ["!*.md", "a.ts", false],
  [".", "a.ts", true],
])("%s and %j: %s", (patterns, path, needsCare) => {
  expect(planCarePaths([file(path)], patterns.split(" ")).length > 0).toBe(needsCare);
});

test("both names of a renamed file count, vendored files and fixtures too, with one flag for each pattern", async () => {
  const changes = await readPatched(
    [
      { "pay/a.txt => b.txt": "a" },
      { "b.txt => pay/a.txt": "a" },
      { "vendor/pay/a.go": "a\n+b", "vendor/pay/b.go": "+b", "fixtures/a.sql": "+a" },
    ],
    { carePaths: ["pay", "*.sql"] },
  );
  expect(changes.map(({ flags }) => flags.map((flag) => Object.values(flag).join(" ")))).toEqual([
    ["care-path pay/a.txt 1 old 1"],
    ["care-path pay/a.txt 1 new 1"],
    ["care-path vendor/pay/a.go 2 new 2", "care-path fixtures/a.sql 1 new 1"],
  ]);
});
