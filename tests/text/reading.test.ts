import { expect, test } from "vitest";
import { withoutBacklinks } from "../../src/text/backlinks.ts";
import { literalLine, literalTitle } from "../../src/text/escape.ts";
import { markdownToText } from "../../src/text/parse.ts";

const QUIET = "https://redirect.github.com";

// biome-ignore format: a table
test.for([
  ["[#5](https://github.com/a/b/pull/5) and https://github.com/a/b/issues/6#c", `[#5](${QUIET}/a/b/pull/5) and ${QUIET}/a/b/issues/6#c`],
  ["- Waits for a/b\\_c#12, a/d#3.", `- Waits for [a/b\\_c#12](${QUIET}/a/b_c/issues/12), [a/d#3](${QUIET}/a/d/issues/3).`],
  ["As in #7", "As in #\u200b7"],
  ["GH-7 and gh-8, not high-9 or gh-1x", "GH-\u200b7 and gh-\u200b8, not high-9 or gh-1x"],
  ['`a/b#1` &#35; <!-- {"subject":"a/b#1"} -->', '`a/b#1` &#35; <!-- {"subject":"a/b#1"} -->'],
  ["[a.ts](https://github.com/a/b/blob/abc/a.ts#L1)", "[a.ts](https://github.com/a/b/blob/abc/a.ts#L1)"],
])("without backlinks: %s", ([markdown, expected]) => {
  expect(withoutBacklinks(markdown, "https://github.com/a/b")).toBe(expected);
  expect(withoutBacklinks(expected, "https://github.com/a/b")).toBe(expected);
  expect(withoutBacklinks(markdown, "https://acme.ghe.com/a/b")).toBe(markdown);
});

test.for([
  ["Call `a_b()` *twice*", "Call `a_b()` \\*twice\\*"],
  ["One ` tick", "One \\` tick"],
  ["`a``b` <b>", "\\`a\\`\\`b\\` \\<b\\>"],
  ["`@x` @y", "`@x` @\u200by"],
])("the title %j is shown as %j", ([title, shown]) => expect(literalTitle(title, 60)).toBe(shown));

test.for(["- a", "1. a", "2) a", "# a", "+ a", "===", "> a"])("the line %j starts no block", (line) => {
  expect(markdownToText(`Text\n${literalLine(line, 60)}`)).toBe(`Text\n${line}`);
});

test.for([
  ["Which?\n\n- One\n- Two\n  - Three", "Which?\n• One\n• Two\n• Three"],
  ["3. One\n4. Two", "3. One\n4. Two"],
  ["| a | b |\n|-|-|\n| c | d |", "a | b\nc | d"],
  ["> One\n>\n> Two", "One\nTwo"],
])("as text, %j keeps its parts apart", ([markdown, text]) => expect(markdownToText(markdown)).toBe(text));
