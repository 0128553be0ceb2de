import { describe, expect } from "vitest";
import { findSpec } from "../../../src/loop/read-source.ts";
import { test } from "../project.ts";

describe("what `ralph prd` takes for the spec", () => {
  test.for([
    [["an idea"], "text"],
    [["Add", "a", "search", "page"], "text"],
    [["Fix the links in docs/index.md"], "text"],
    [["検索ページを追加する"], "text"],
    [["my spec.md"], "file"],
    [["my", "spec.md"], "file"],
    [["missing.md"], "file"],
    [["SPEC"], "file"],
  ] as const)("%j is %s", ([words, kind], { project }) => {
    project.write("my spec.md", "Search");
    expect(findSpec(words, project.home, project.cwd).kind).toBe(kind);
  });

  test("a mistyped command is no idea", ({ project }) => {
    expect(() => findSpec(["chek", "prd.json"], project.home, project.cwd)).toThrow("prd.json looks like a file");
  });
});
