import { visit } from "unist-util-visit";
import { parseMarkdown, spanOf } from "../../text/parse.ts";

/** Gives the test of whether an offset in `text` lies in code or in a quote. */
export function parseQuoted(text: string): (offset: number) => boolean {
  const spans: [start: number, end: number][] = [];
  // A tag alone on its line would open an HTML block, and hide a fence that follows it.
  visit(parseMarkdown(text.replaceAll("<", "(")), (node) => {
    if (node.type === "code" || node.type === "inlineCode" || node.type === "blockquote") spans.push(spanOf(node));
  });
  return (offset) => spans.some(([start, end]) => offset >= start && offset < end);
}
