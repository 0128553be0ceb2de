import type { Nodes, Table } from "mdast";
import { toString as textOf } from "mdast-util-to-string";
import type { Dependencies } from "../model/snapshot.ts";
import { parseMarkdown, spanOf } from "../text/parse.ts";
import { TOO_COMPLEX } from "../text/parse-limits.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { parseDependencyLine } from "./parse-dependency-line.ts";
import { parseDependencyList, startsWithIssue } from "./parse-dependency-list.ts";
import { parseDependencySection, type Section, type SectionLine } from "./parse-dependency-section.ts";
import { parseHeadingTopic, parseParagraphTopic, type Topic } from "./parse-dependency-sentence.ts";
import { type Origin, proseOf, uniqueReferences } from "./parse-references.ts";
import { parseTaskList } from "./parse-task-list.ts";

/** Each is read from GitHub at every poll. */
const MOST_DEPENDENCIES = 200;

/** GitHub shows a quote that starts like this as a coloured box, which holds the author's own words. */
const ALERT = /^>[ \t]*\[!(?:note|tip|important|warning|caution)\][ \t]*[\r\n]/i;
/** "Size: M" */
const LABELLED = /^\p{L}[\p{L} ]{0,30}:/u;

/** A line end in the middle of a phrase, as in "Do not start" and "until #4". */
const WRAPPED = /\r?\n(?=(?:until|before|by|on|for) )|(?<= (?:not|can.t|was|is|be|to|until|before))\r?\n(?=[a-z#])/g;

/** An issue's body, and what has been found in it so far. */
interface Reading {
  body: string;
  origin: Origin;
  stated: Dependencies[];
  sections: Section[];
}

/** What an issue's body says it waits for. Code, quotes, comments and struck-out text say nothing. */
export function parseDependencies(written: string | null, origin: Origin): Dependencies {
  const body = withoutInvisible(written ?? "");
  const tree = parseMarkdown(body);
  if (!tree) return { waitsFor: [], unclear: null, overLimit: TOO_COMPLEX };
  const reading: Reading = { body, origin, stated: [], sections: [] };
  collectFromBlocks(tree, "this-issue", reading);
  const found = [...reading.stated, ...reading.sections.map((section) => parseDependencySection(section, origin))];
  const waitsFor = uniqueReferences(found.flatMap((it) => it.waitsFor));
  const listed = uniqueReferences(parseTaskList(tree, origin));
  if (waitsFor.length + listed.length > MOST_DEPENDENCIES)
    return { waitsFor: [], unclear: null, overLimit: `waits for more than ${MOST_DEPENDENCIES} issues` };
  return { waitsFor, unclear: found.find((it) => it.unclear)?.unclear ?? null, ...(listed.length > 0 && { listed }) };
}

/** A section that a heading opens lasts until the next heading. Any other takes only the next block. */
function collectFromBlocks(parent: Nodes, outerTopic: Topic, reading: Reading): void {
  let topic = outerTopic;
  let open: { section: Section; opener: Nodes } | null = null;
  for (const node of "children" in parent ? parent.children : []) {
    if (node.type === "code") continue;
    if (node.type === "blockquote" && !ALERT.test(reading.body.slice(...spanOf(node)))) continue;
    const lines = linesOf(node, reading.origin);
    // A template's comment may stand between a label and its list.
    if (node.type === "html" && lines.length === 0) continue;
    if (node.type === "heading") [topic, open] = [parseHeadingTopic(lines.join(" ")), null];
    if (open) {
      const kind = kindBelow(open.opener, open.section, node);
      for (const text of lines) open.section.lines.push({ text, kind });
    }
    if (open?.opener.type !== "heading" || node.type === "thematicBreak") open = null;
    if (node.type === "list" || node.type === "listItem" || node.type === "blockquote") {
      collectFromBlocks(node, topic, reading);
      continue;
    }
    const section = collectFromLines(node, lines, parseParagraphTopic(lines.join(" "), topic), reading);
    if (section) open = { section, opener: node };
  }
}

/** Only the first paragraph below a title is taken for its answer. */
function kindBelow(opener: Nodes, section: Section, node: Nodes): SectionLine["kind"] {
  if (node.type === "list") return "item";
  const isFirst = node.type === "paragraph" && section.lines.length === 0;
  return isFirst && isTitle(opener) && !isTitle(node) ? "prose" : "aside";
}

/** A heading, or a paragraph that serves as one: it starts with a line or a label in bold. */
function isTitle(node: Nodes): boolean {
  if (node.type !== "paragraph") return node.type === "heading";
  const [first, next] = node.children;
  return (
    first?.type === "strong" && (next?.type !== "text" || textOf(first).endsWith(":") || /^[:\r\n]/.test(next.value))
  );
}

/** Returns the section that the block leaves open, if any. */
function collectFromLines(node: Nodes, lines: string[], topic: Topic, reading: Reading): Section | null {
  const { origin } = reading;
  const inBold = node.type === "paragraph" ? node.children.filter(({ type }) => type === "strong") : [];
  const titles = new Set(inBold.flatMap((strong) => linesOf(strong, origin)));
  const hasColumns = node.type === "table" && node.align?.length !== 1;
  let section: Section | null = null;
  for (const line of lines) {
    if (LABELLED.test(line) || titles.has(line)) section = null;
    section?.lines.push({ text: line, kind: node.type === "table" ? "aside" : "prose" });
    const statements = parseDependencyLine(line, topic);
    for (const { text, certainty } of statements) {
      const { references, isUnclear } = parseDependencyList(text, certainty, origin);
      reading.stated.push({ waitsFor: references, unclear: isUnclear ? line : null });
    }
    const last = statements.at(-1);
    if (last?.text !== "" || hasColumns) continue;
    section = { certainty: last.certainty, lines: [] };
    reading.sections.push(section);
  }
  return section?.lines.every(({ text }) => text.endsWith(":")) ? section : null;
}

function linesOf(node: Nodes, origin: Origin): string[] {
  const prose = node.type === "table" ? proseOfTable(node, origin) : proseOf(node, origin);
  return prose
    .replace(WRAPPED, " ")
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

/** A table with one row below its header describes this issue, and each header is the label of its cell. */
function proseOfTable(table: Table, origin: Origin): string {
  const [header = [], row, third] = table.children.map(({ children }) => children.map((cell) => proseOf(cell, origin)));
  const isAboutOther =
    startsWithIssue(row?.[0] ?? "") && parseDependencyLine(header[0] ?? "", "this-issue").length === 0;
  const isForm = row && !third && !header.some(startsWithIssue) && !isAboutOther;
  const labelled = isForm ? header.map((name, column) => `${name}: ${row[column] || "none"}`) : [];
  return [...labelled, proseOf(table, origin)].join("\n");
}
