import { expect, test } from "vitest";
import { isChangelog, keepsBothAdditions, onlyAddsUnreleased } from "../../src/workspace/parse-changelog.ts";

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

// biome-ignore format: a table
test.for([
  ["both entries", ["", "- A", "- B", "- A\n- B"], true],
  ["each under its subheading", ["", "### Added\n- A", "### Fixed\n- B", "### Added\n- A\n### Fixed\n- B"], true],
  ["one under the other's subheading", ["", "### Added\n- A", "- B", "### Added\n- A\n- B"], false],
  ["one that is lost", ["", "- A", "- B", "- A"], false],
  ["two rewordings", ["- Old", "- A", "- B", "- A\n- B"], false],
  ["an entry that ends up in a release", ["- Old", "- Old\n- A", "## [1.1.0]\n- Old", "## [1.1.0]\n- Old\n- A"], false],
] as const)("keeps both: %s", ([, texts, expected]) => {
  const [base, ours, theirs, merged] = texts.map((text) => log(text));
  expect(keepsBothAdditions({ base, ours, theirs, merged })).toBe(expected);
});
