import { expect, test } from "vitest";
import { isChangelog } from "../../src/workspace/parse-changelog.ts";
import { onlyAddsUnreleased, planChangelogMerge } from "../../src/workspace/plan-changelog.ts";

const log = (unreleased: string, released = "- First") =>
  `# Changelog\n\n## [Unreleased]\n\n${unreleased}\n\n## [1.0.0] - 2026-01-01\n\n${released}\n`;
const underlined = (entries: string) =>
  `Changes\n=======\n\nUnreleased\n----------\n\n${entries}\n\n1.0\n---\n\n- First\n`;

test.for([
  ["CHANGELOG.md", true],
  ["packages/a/changelog", true],
  ["CHANGES.rst", true],
  ["changelog.ts", false],
  ["docs/my-changelog.md", false],
] as const)("%s is a changelog: %s", ([path, expected]) => expect(isChangelog(path)).toBe(expected));

// biome-ignore format: a table
test.for([
  ["an entry", log("- Old"), log("- Old\n- New"), true],
  ["a subheading with an entry", log(""), log("### Added\n\n- New"), true],
  ["with CRLF", log("- Old").replaceAll("\n", "\r\n"), log("- Old\n- New").replaceAll("\n", "\r\n"), true],
  ["under an underlined heading", underlined("- Old"), underlined("- Old\n- New"), true],
  ["a reworded entry", log("- Old"), log("- Older"), false],
  ["an entry under a released version", log("- Old"), log("- Old", "- First\n- New"), false],
  ["a release", log("- Old"), log("## [1.1.0]\n\n- Old"), false],
  ["a file with no such section", "## 1.0\n\n- First\n", "## 1.0\n\n- First\n- New\n", false],
] as const)("only adds: %s", ([, before, after, expected]) => expect(onlyAddsUnreleased(before, after)).toBe(expected));

function merge(base: string, theirs: string, ours: string) {
  const texts = { base, ours, theirs };
  const { side, edit } = planChangelogMerge(texts) ?? {};
  return edit ? texts[side].slice(0, edit.start) + edit.text + texts[side].slice(edit.end) : null;
}

const kinds = (added: string, fixed: string) => `### Added\n\n${added}\n\n### Fixed\n\n${fixed}`;

// biome-ignore format: a table
test.for([
  ["two entries", ["- Old", "- Old\n- A", "- Old\n- B"], "- Old\n- A\n- B"],
  ["at the top", ["- Old", "- A\n- Old", "- B\n- Old"], "- A\n- B\n- Old"],
  ["the same entry", ["- Old", "- Old\n- A", "- Old\n- A"], "- Old\n- A"],
  ["a list with blank lines", ["- Old", "- Old\n\n- A", "- Old\n\n- B"], "- Old\n\n- A\n\n- B"],
  ["entries that end alike", ["- Old", "- Old\n- A\n  Thanks", "- Old\n- B\n  Thanks"], "- Old\n- A\n  Thanks\n- B\n  Thanks"],
  ["one entry that both have", ["- Old", "- Old\n- A", "- Old\n- A\n- B"], "- Old\n- A\n- B"],
  ["a point under an old entry", ["- Old", "- Old\n- A", "- Old\n  - More"], "- Old\n  - More\n- A"],
  ["not a label, which an entry could slip under", ["- Old", "- Old\n\n**Fixed**\n- A", "- Old\n- B"], null],
  ["not a heading of a lower rank", ["### Core\n- 1", "### Core\n- 1\n#### Breaking\n- A", "### Core\n- 1\n- B"], null],
  ["not a code fence", ["- Old", "- Old\n- A", "- Old\n- B\n~~~sh\nls\n~~~"], null],
  ["a new subheading each", ["", "### Added\n\n- A", "### Fixed\n\n- B"], kinds("- A", "- B")],
  ["the same two new subheadings", ["", kinds("- A", "- C"), kinds("- B", "- D")], kinds("- A\n- B", "- C\n- D")],
  ["two old subheadings", [kinds("- 1", "- 2"), kinds("- 1\n- A", "- 2\n- C"), kinds("- 1\n- B", "- 2\n- D")], kinds("- 1\n- A\n- B", "- 2\n- C\n- D")],
  ["one entry under no subheading", ["", "### Added\n\n- A", "- B"], "- B\n\n### Added\n\n- A"],
  ["not two rewordings", ["- Old", "- A", "- B"], null],
  ["not a release", ["- Old", "## [1.1.0]\n- Old", "- Old\n- A"], null],
  ["not a byte that would be lost", ["- Old", "- Old\n- Jos\ufffd", "- Old\n- A"], null],
] as const)("merges: %s", ([, [base, theirs, ours], merged]) => {
  expect(merge(log(base), log(theirs), log(ours))).toBe(merged && log(merged));
});

// biome-ignore format: a table
test.for([
  ["CRLF", (entries) => log(entries).replaceAll("\n", "\r\n")],
  ["underlined headings", underlined],
  ["no release yet", (entries) => `## Unreleased\n\n${entries}\n`],
] as const)("a merge keeps the form of a file with %s", ([, file]) => {
  expect(merge(file("- Old"), file("- Old\n- A"), file("- Old\n- B"))).toBe(file("- Old\n- A\n- B"));
});

test("a merge keeps one side's correction to a released version, but not one by each", () => {
  const [base, theirs] = [log("- Old"), log("- Old\n- A", "- 1st")];
  expect(merge(base, theirs, log("- Old\n- B"))).toBe(log("- Old\n- A\n- B", "- 1st"));
  expect(merge(base, log("- Old\n- B"), theirs)).toBe(log("- Old\n- B\n- A", "- 1st"));
  expect(merge(base, theirs, log("- Old\n- B", "- One"))).toBeNull();
});
