import { visit } from "unist-util-visit";
import { parseMarkdown, spanOf } from "../../text/parse.ts";

/** Gives the test of whether an offset in `text` lies in code or in a quote. */
export function parseQuoted(text: string): (offset: number) => boolean {
  // A tag alone on its line would open an HTML block, and hide a fence that follows it.
  const tree = parseMarkdown(text.replaceAll("<", "("));
  if (!tree) return outsideLastLine(text);
  const spans: [start: number, end: number][] = [];
  visit(tree, (node) => {
    if (node.type === "code" || node.type === "inlineCode" || node.type === "blockquote") spans.push(spanOf(node));
  });
  return (offset) => spans.some(([start, end]) => offset >= start && offset < end);
}

/** For a text too complex to parse. Only a plain last line, with every fence before it closed, is sure to be unquoted. */
function outsideLastLine(text: string): (offset: number) => boolean {
  const start = text.trimEnd().lastIndexOf("\n") + 1;
  const fences = text.match(/^ {0,3}(```|~~~)/gm)?.length ?? 0;
  const isPlain = fences % 2 === 0 && /^[<\p{L}][^`]*$/u.test(text.slice(start));
  return (offset) => !isPlain || offset < start;
}
