import type { Nodes } from "mdast";
import { visit } from "unist-util-visit";
import { parseMarkdown, spanOf } from "./parse.ts";
import { TOO_COMPLEX } from "./parse-limits.ts";
import { terminalText } from "./plain-text.ts";

const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]/u;
const INVISIBLE_RUN = new RegExp(`${INVISIBLE.source}+`, "gu");
/** Emoji and several scripts need one joiner or variation selector between two of their characters. */
const JOINER = /^(?:\ufe0f\u200d|\u200c|\u200d|\ufe0f)$/;
const HIDDEN_HTML = /<!--(?:-?>|[\s\S]*?(?:-->|$))|<\?[\s\S]*?(?:>|$)|<![A-Z[][\s\S]*?(?:>|$)/gi;
/** Like `HIDDEN_HTML`, it also matches what is never closed. Failing there would take quadratic time. */
const TAG = /<(\/?[a-z][\w-]*)(\s(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)(>|$)/gi;
/** Nothing can be hidden before the first of these. */
const MAY_HIDE = /[<[|]|```|~~~/;
const LEFT_OUT = `[ralph left out the rest of this text. It ${TOO_COMPLEX}.]`;

export function withoutInvisible(text: string): string {
  return terminalText(text).replace(INVISIBLE_RUN, (run: string, at: number, all: string) =>
    JOINER.test(run) && all.charCodeAt(at - 1) > 0x7f ? run : "",
  );
}

/**
 * The Markdown less all that a reader on GitHub cannot see: comments, invisible characters, unused definitions,
 * tag attributes, alt text, link titles, words after a fence's language, and cells beyond a table's header.
 * Text that is too complex to parse ends, with a note, where something could first be hidden.
 */
export function visibleText(markdown: string): string {
  // Invisible characters go last: without them the text may parse differently from what GitHub showed.
  const text = markdown.replace(/\r\n?/g, "\n").replace(/^\ufeff/, "");
  const shown = MAY_HIDE.test(text) ? withoutHiddenMarkup(text) : text;
  const withoutEntities = shown.replace(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (entity: string, code: string) => {
    const point = Number(code.replace(/^x/i, "0x"));
    return point <= 0x10ffff && INVISIBLE.test(String.fromCodePoint(point)) ? "" : entity;
  });
  return withoutInvisible(withoutEntities).trim();
}

/** Whether `visibleText` could not read all of the text that it made this from. */
export function isCutShort(visible: string): boolean {
  return visible.endsWith(LEFT_OUT);
}

type Edit = [start: number, end: number, replacement: string];

function withoutHiddenMarkup(text: string): string {
  const tree = parseMarkdown(text);
  if (!tree) return `${text.slice(0, text.search(MAY_HIDE))}\n${LEFT_OUT}`;
  const used = new Set<string>();
  visit(tree, (node) => {
    if (node.type.endsWith("Reference") && "identifier" in node) used.add(node.identifier);
  });
  const edits: Edit[] = [];
  visit(tree, (node) => void edits.push(...editsFor(node, text, used)));
  let result = "";
  let position = 0;
  for (const [start, end, replacement] of edits.sort((a, b) => a[0] - b[0])) {
    if (start < position) continue;
    result += text.slice(position, start) + replacement;
    position = end;
  }
  return result + text.slice(position);
}

function editsFor(node: Nodes, text: string, used: Set<string>): Edit[] {
  const [start, end] = spanOf(node);
  switch (node.type) {
    case "html": {
      // A comment opened inside a block of HTML and not closed there hides the rest of the text too.
      const source = text.slice(start, end);
      const close = source.lastIndexOf("<!--") > source.lastIndexOf("-->") ? text.indexOf("-->", end) : end - 3;
      const reach = close < 0 ? text.length : close + 3;
      return [[start, reach, text.slice(start, reach).replace(HIDDEN_HTML, "").replace(TAG, keepAddresses)]];
    }
    case "definition":
      return [[start, end, used.delete(node.identifier) ? `[${node.label}]: ${addressOnly(node.url)}` : ""]];
    case "footnoteDefinition":
      return used.has(node.identifier) ? [] : [[start, end, ""]];
    case "image":
      return [[start, end, `![image](${addressOnly(node.url)})`]];
    case "imageReference":
      return [[start, end, `![image][${node.label}]`]];
    case "link": {
      const last = node.children.at(-1);
      if (!last) return [[start, end, ""]];
      return node.title || /\s/.test(node.url) ? [[spanOf(last)[1], end, `](${addressOnly(node.url)})`]] : [];
    }
    case "code": {
      const firstLine = text.slice(start, end).split("\n", 1)[0] ?? "";
      if (!node.meta && (node.lang?.length ?? 0) <= 20) return [];
      return [[start, start + firstLine.length, /^\s*[`~]+/.exec(firstLine)?.[0] ?? ""]];
    }
    case "table": {
      const columns = node.children[0]?.children.length ?? 0;
      return node.children.flatMap((row) => row.children.slice(columns).map((cell): Edit => [...spanOf(cell), ""]));
    }
    default:
      return [];
  }
}

function keepAddresses(_tag: string, name: string, attributes: string, close: string): string {
  if (!close) return `<${name}`;
  return `<${name}${(attributes.match(/\s(?:src|href)=(?:"[^"\s]*"|'[^'\s]*')/gi) ?? []).join("")}>`;
}

/** An address with spaces in it is words, not an address. */
function addressOnly(url: string): string {
  return url.split(/\s/, 1)[0] ?? "";
}
