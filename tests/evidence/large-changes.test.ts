import { expect, test } from "vitest";
import { readChanges } from "../../src/evidence/read-changes.ts";
import { planted } from "../support/planted.ts";

const SUITE = 'test("works", () => {\n  expect(works()).toBe(true);\n});\n';
const kindsOf = ({ flags }) => flags.map(({ kind, path }) => `${kind} ${path}`.trim());

test("a file too long to check is counted and flagged by its name, and hides nothing in the others", async () => {
  const repo = await planted({ "z.test.js": SUITE, "old name.txt": "kept\n" });
  const renamed = { "old name.txt": null, "new\tname.txt": "kept\n" };
  const heads = repo.branches([
    { "*.js": "\n".repeat(100_000), "yarn.lock": "a\n".repeat(6000), "z.test.js": null, ...renamed },
  ]);
  const [change] = await readChanges(repo.mirror.git, repo.base, heads);
  expect(kindsOf(change)).toEqual(["too-large", "test-deleted z.test.js", "dependencies yarn.lock"]);
  expect(change.size).toEqual({ files: 4, additions: 106_000, deletions: 3 });
});

test("changes that are over the limit only together are each checked in full", async () => {
  const repo = await planted({ "z.test.js": SUITE });
  const long = "a\n".repeat(10_000);
  const heads = repo.branches([{ "a.txt": long }, { "b.test.js": `${long}test.only("x", f);\n` }]);
  const changes = await readChanges(repo.mirror.git, repo.base, heads);
  expect(changes.map(kindsOf)).toEqual([[], ["test-focused b.test.js"]]);
});
