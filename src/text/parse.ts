import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { toString as textOf } from "mdast-util-to-string";
import { gfm } from "micromark-extension-gfm";
import { terminalText } from "./plain-text.ts";

/** Parses text as GitHub does. Offsets in the tree refer to `text`. */
export function parseMarkdown(text: string): Root {
  return fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
}

/** Where a node starts and ends in the text it was parsed from. */
export function spanOf(node: Nodes): [start: number, end: number] {
  return [node.position?.start.offset ?? 0, node.position?.end.offset ?? 0];
}

/** The words of a piece of Markdown, for a terminal or a notification. */
export function markdownToText(markdown: string): string {
  const blocks = parseMarkdown(markdown).children.map((block) => textOf(block));
  return terminalText(blocks.join("\n")).replaceAll("\u200b", "");
}
