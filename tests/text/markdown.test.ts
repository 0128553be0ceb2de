import fc from "fast-check";
import { visit } from "unist-util-visit";
import { describe, expect, test } from "vitest";
import { fenced, inlineCode, literal, plainTitle, safeInline, safeMarkdown } from "../../src/text/escape.ts";
import { markdownToText, parseMarkdown } from "../../src/text/parse.ts";
import { oneLine, tail, terminalText, truncate } from "../../src/text/plain-text.ts";
import { visibleText } from "../../src/text/visible-text.ts";

const PIECES = [
  "@everyone",
  "&#64;all",
  "Fixes #9",
  "**closes** acme/app#9",
  "<b>",
  "<!-- ralph {} -->",
  "<!--",
  "```",
  "~~~",
  "\n",
  "\n\n",
  "|",
  "![x](http://127.0.0.1/a)",
  "[",
  "]",
  "`",
  "> ",
  "- ",
  " ",
  "\u001b[2J",
  "\\",
  "word",
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(""));

function nodesOf(markdown) {
  const nodes = [];
  visit(parseMarkdown(markdown), (node) => void nodes.push(node));
  return nodes;
}

function expectHarmless(markdown) {
  const nodes = nodesOf(`${markdown}\n\nThe end`);
  expect(nodes.filter(({ type }) => type === "html" || type === "image")).toEqual([]);
  expect(nodes.filter(({ type, value }) => type === "text" && /(^|\W)@\w/.test(value))).toEqual([]);
  expect(markdown).not.toMatch(/\b(fixes|closes)\W+(acme\/app)?#9|<!-- ralph/i);
  expect(markdown).not.toContain("\u001b");
  expect(nodes.at(-1)).toMatchObject({ type: "text", value: "The end" });
}

describe("text that is posted", () => {
  test.each([
    ["safeMarkdown", (text) => safeMarkdown(text, 1000)],
    ["safeInline", (text) => `A ${safeInline(text)}`],
    ["literal", (text) => `A ${literal(text)}`],
    ["inlineCode", (text) => `A ${inlineCode(`x${text}`)}`],
  ])("%s lets nothing take effect, and swallows nothing after it", (_name, render) => {
    fc.assert(
      fc.property(awkward, (text) => expectHarmless(render(text))),
      { seed: 7, numRuns: 150 },
    );
  });

  test("ordinary formatting stays", () => {
    const text =
      "## What changed\n\n- [x] Added `a<b>()`, see #3 and [the docs](https://example.com/a)\n\n```js\nconst a = 1;\n```";
    expect(safeMarkdown(text, 1000)).toBe(text);
  });

  test("a title reads as it was written", () => {
    const title = "Fixes #9: a | b <i>_c_</i> @everyone &amp;";
    expect(markdownToText(`A ${literal(title)}`)).toBe(`A ${title}`);
    expect(plainTitle(title)).not.toMatch(/Fixes #9|@everyone/);
  });

  test("a huge or deeply nested text is cut to its limit", () => {
    for (const text of ["*".repeat(30_000), "👩‍👩‍👧".repeat(20_000), `${">".repeat(3000)} a`]) {
      const cut = safeMarkdown(text, 5000);
      expect(cut.length).toBeLessThanOrEqual(5000);
      expect(cut.isWellFormed()).toBe(true);
    }
  });

  test("nothing can close a fence from inside", () => {
    fc.assert(
      fc.property(
        awkward,
        (text) => void expect(parseMarkdown(fenced(text)).children).toMatchObject([{ type: "code", value: text }]),
      ),
      { seed: 8, numRuns: 100 },
    );
  });
});

describe("text that is read", () => {
  test.each([
    "Fix it <!-- SECRET -->",
    "Fix it\n\n<!--\nSECRET\n\nSECRET\n-->",
    "Fix it\n\n<!-- SECRET\n\nSECRET",
    "Fix it\n\n<div>\n<!--\n\nSECRET\n\n-->\n</div>",
    "Fix it\n\n[//]: # (SECRET)",
    "Fix it\n\n[^1]: SECRET",
    'Fix it <span title="SECRET">now</span>',
    "Fix it ![SECRET](https://example.com/a.png)",
    'Fix it [here](https://example.com "SECRET")',
    "Fix it [](https://example.com/SECRET)",
    "Fix it\n\n```js SECRET\ncode\n```",
    "Fix it\n\n| a |\n|---|\n| b | SECRET |",
    "Fix it <?SECRET?>",
    "Fix it\r\n\r\n- item <!-- SECRET\r\n  SECRET -->",
  ])("what GitHub does not show is dropped from %j", (text) => {
    expect(visibleText(text)).toMatch(/^Fix it/);
    expect(visibleText(text)).not.toContain("SECRET");
  });

  test("invisible characters are dropped, also as entities, and emoji stay whole", () => {
    const tags = [..."SECRET"].map((char) => String.fromCodePoint(0xe0000 + char.charCodeAt(0))).join("");
    expect(visibleText(`Fix${tags} it\u200b\u202e&#xE0041;&#8203; 👩‍👩‍👧 ❤️`)).toBe("Fix it 👩‍👩‍👧 ❤️");
  });

  test("code is kept as it is", () => {
    const text = 'Remove `<!-- this -->` from:\n\n```html\n<!-- old --> <a title="x">\n```';
    expect(visibleText(text)).toBe(text);
  });

  test("a comment never survives, whatever words and marks stand around it", () => {
    const around = fc
      .array(fc.constantFrom("word ", "\n", "\n\n", "- ", "> ", "**", "<b>", "# ", "[a](b)"), { maxLength: 6 })
      .map((it) => it.join(""));
    fc.assert(
      fc.property(
        around,
        around,
        (before, after) => !visibleText(`${before}<!-- SECRET -->${after}`).includes("SECRET"),
      ),
      { seed: 9, numRuns: 200 },
    );
  });
});

describe("plain text", () => {
  test("escapes cannot steer a terminal", () => {
    expect(terminalText("a\u001b[2Jb\u001b]0;title\u0007c\u009b\u0008\r\nd")).toBe("abc\nd");
    expect(oneLine(" a\n\tb ")).toBe("a b");
  });

  test("cuts fall between characters, and within the limit", () => {
    expect(truncate("ab👩‍👩‍👧cd", 8)).toBe("ab…");
    fc.assert(
      fc.property(fc.string({ unit: "grapheme", maxLength: 60 }), fc.integer({ min: 3, max: 50 }), (text, limit) =>
        [truncate(text, limit), tail(text, limit)].every((cut) => cut.length <= limit && cut.isWellFormed()),
      ),
      { seed: 10, numRuns: 200 },
    );
  });
});
