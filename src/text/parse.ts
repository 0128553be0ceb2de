import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { toString as textOf } from "mdast-util-to-string";
import { gfmFor } from "./gfm-syntax.ts";
import { limitNesting, limitWork, TooComplex } from "./parse-limits.ts";
import { terminalText } from "./plain-text.ts";

/** Text that the last call parsed. An issue's body is read for two purposes, one after the other. */
let last: { text: string; tree: Root | null } | undefined;

/** Parses text as GitHub does, or gives null if it is `TOO_COMPLEX`. Offsets refer to `text`. Do not change the tree. */
export function parseMarkdown(text: string): Root | null {
  if (last?.text !== text) last = { text, tree: parseWithinLimits(text) };
  return last.tree;
}

function parseWithinLimits(text: string): Root | null {
  try {
    return fromMarkdown(text, {
      extensions: [gfmFor(text), limitWork(text)],
      mdastExtensions: [{ transforms: [limitNesting] }, gfmFromMarkdown()],
    });
  } catch (error) {
    // A RangeError is the parser's own recursion, as in the text of a picture.
    if (error instanceof TooComplex || error instanceof RangeError) return null;
    throw error;
  }
}

/** Where a node starts and ends in the text it was parsed from. */
export function spanOf(node: Nodes): [start: number, end: number] {
  return [node.position?.start.offset ?? 0, node.position?.end.offset ?? 0];
}

/** The words of a piece of Markdown, for a terminal or a notification. */
export function markdownToText(markdown: string): string {
  const tree = parseMarkdown(markdown);
  return terminalText(tree ? wordsOf(tree) : markdown).replaceAll("\u200b", "");
}

/** What stands between the children of a node. Without it, the items of a list would run together. */
const SEPARATORS: Partial<Record<Nodes["type"], string>> = {
  root: "\n",
  blockquote: "\n",
  listItem: "\n",
  table: "\n",
  tableRow: " | ",
};

function wordsOf(node: Nodes): string {
  if (node.type === "break") return "\n";
  if (!("children" in node)) return textOf(node);
  const parts = node.children.map(wordsOf);
  if (node.type !== "list") return parts.join(SEPARATORS[node.type] ?? "");
  return parts.map((item, index) => `${node.ordered ? `${(node.start ?? 1) + index}.` : "•"} ${item}`).join("\n");
}
