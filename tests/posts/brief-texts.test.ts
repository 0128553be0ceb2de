import { expect, test } from "vitest";
import { renderAskedBriefly } from "../../src/posts/render-comments.ts";
import { safeInline } from "../../src/text/escape.ts";

const CONTEXT = "Prices are stored in cents. ".repeat(30);

test.for([
  ["a short opening stays", "Prices are in cents. Round up?", "Prices are in cents. Round up?"],
  [
    "a long one goes last",
    `${CONTEXT}Which, e.g. Up?\n\n- Up\n- Even`,
    `Which, e.g. Up?\n\n- Up\n- Even\n\n${CONTEXT.trim()}`,
  ],
  ["a long text that asks nothing stays", CONTEXT, CONTEXT.trim()],
])("in a question's short form, %s", ([, question, brief]) => {
  expect(renderAskedBriefly({ question } as never, 1000)).toBe(brief);
});

test.for([
  ["Use the table:\n- cheap\n- known", "Use the table: • cheap • known"],
  ["## Summary\n\nAlready done.", "Summary: Already done."],
])("on one line, %j is %j", ([text, line]) => expect(safeInline(text)).toBe(line));
