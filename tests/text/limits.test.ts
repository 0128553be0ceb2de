import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { findSignal } from "../../src/loop/core/signal.ts";
import { parseDependencies } from "../../src/plan/parse-dependencies.ts";
import { parseMentions } from "../../src/plan/parse-references.ts";
import { safeMarkdown } from "../../src/text/escape.ts";
import { markdownToText, parseMarkdown } from "../../src/text/parse.ts";
import { isCutShort, visibleText } from "../../src/text/visible-text.ts";

const origin = { repo: "acme/app", host: "github.com" };
const DEEP = `${">".repeat(101)} deep`;
const log = (line) =>
  Array.from({ length: 4000 }, (_, index) => line(index))
    .join("\n")
    .slice(0, 65_000);

test.for([
  ["quotes", ">".repeat(6000)],
  ["lists on one line", `${"- ".repeat(4000)}a`],
  ["indented lists", Array.from({ length: 101 }, (_, depth) => `${"  ".repeat(depth)}- a`).join("\r\n")],
  ["emphasis", `${"*".repeat(4000)}a${"*".repeat(4000)}`],
  ["pictures", `${"![".repeat(1000)}a${"](b)".repeat(1000)}`],
  ["open brackets", "[".repeat(30_000)],
  ["emphasis that never opens", "a* ".repeat(10_000)],
  ["table cells", `a|b\n-|-\n${"a|b\n".repeat(8000)}`],
  ["list items", "- a\n".repeat(8000)],
  ["lines that continue a quote", `> a\n${"a\n".repeat(4000)}`],
  ["comments that never close", `a${"<!--".repeat(2000)}`],
  ["punctuation in an address", `http://a.b/${")".repeat(8000)}a`],
])("too much is not parsed, unless it is in a fence: %s", ([, text]) => {
  expect(parseMarkdown(text) === null).toBe(true);
  expect(parseMarkdown(`~~~\n${text}\n~~~`).children).toMatchObject([{ type: "code" }]);
});

test.for([">", "- "])("%s may be nested 100 deep, and no deeper", (mark) => {
  expect([100, 101].map((depth) => parseMarkdown(`${mark.repeat(depth)}a`) !== null)).toEqual([true, false]);
});

test.for([
  ["levels and tags", log((n) => `12:00:${n} [INFO] worker_${n} waiting for <job ${n}> | ok`)],
  ["a bracket left open", `[\n${log((n) => `GET https://example.com/${n} by me@example.com was slow`)}`],
  ["stray brackets", log((n) => `12:00 ${n}] the worker is done with its job`)],
  ["pointers", log((n) => `a.cc:${n}: error: cannot convert const char* to int* in this call`)],
])("a pasted log of 65 KB is read, with the dependency after it: %s", ([, text]) => {
  expect(parseDependencies(`${text}\n\nAfter #7`, origin)).toEqual({
    waitsFor: [{ repo: "acme/app", number: 7 }],
    unclear: null,
  });
});

test("within the limits, the tree is the one that the plain parser makes", () => {
  const pieces = "a| |\n|\n\n|\r\n|\t|*|_|~~|[|]|![|^a|]: |(b)|`|> |- |<|www.a.b|HTTP://a.b|a.b@c.de|\ufeff|😀".split(
    "|",
  );
  const plain = (text) => fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, "|", "-|-"), { maxLength: 30, size: "max" }), (parts) => {
      expect(parseMarkdown(parts.join(""))).toEqual(plain(parts.join("")));
    }),
    { numRuns: 300, examples: [[["![^a]\n\n[^a]: b"]]] },
  );
});

test("of a text over the limits, the agent gets the start, a note, and nothing that may be hidden", () => {
  const visible = visibleText(`Use red. <!-- secret -->\n\n${DEEP}`);
  expect(visible).toMatch(/^Use red\. \n\[ralph left out the rest of this text\..*\]$/);
  expect([visible, visibleText("Use red.")].map(isCutShort)).toEqual([true, false]);
});

test("a tag that is never closed, or has a stray quote, hides its attributes", () => {
  expect(visibleText(`<div>${"<a ".repeat(20_000)}`)).toBe("<div><a");
  expect(visibleText(`<div it's title="secret">Shown</div>`)).toBe("<div>Shown</div>");
});

test("an agent's report over the limits is posted as plain text", () => {
  expect(safeMarkdown(`Fixes #1 for @you\n\n${DEEP}`, 10_000)).toBe(
    `F\u200bixes #\u200b1 for @\u200byou ${"\\>".repeat(101)} deep`,
  );
});

test("the other readers of a text over the limits do not throw", () => {
  const text = `See #4\n\n${">".repeat(6000)}`;
  expect(markdownToText(text)).toBe(text);
  expect(parseMentions(text, origin)).toEqual([{ repo: "acme/app", number: 4 }]);
});

test("an issue may wait for 200 others, and no more", () => {
  const after = (count) => `After ${Array.from({ length: count }, (_, index) => `#${index + 1}`).join(", ")}`;
  expect(parseDependencies(after(200), origin).waitsFor).toHaveLength(200);
  expect(parseDependencies(after(201), origin)).toMatchObject({
    waitsFor: [],
    overLimit: "waits for more than 200 issues",
  });
});

test.for([
  ["on the last line", "SIGNAL", { kind: "complete" }],
  ["in an open fence", "```\nSIGNAL", null],
  ["in a closed fence", "```\nSIGNAL\n```", null],
  ["indented", "    SIGNAL", null],
])("in a message over the limits, a signal %s", async ([, end, expected]) => {
  const signal = "<promise>COMPLETE</promise>";
  const message = `${">".repeat(6000)}\n\n${String(end).replace("SIGNAL", signal)}\n`;
  expect(await findSignal(message, signal)).toEqual(expected);
});
