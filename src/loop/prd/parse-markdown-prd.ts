import type { Heading, ListItem, Nodes, RootContent } from "mdast";
import { toString as textOf } from "mdast-util-to-string";
import { visit } from "unist-util-visit";
import { UserError } from "../../system/user-error.ts";
import { BAD_BYTE, type Edit } from "../../text/encoding.ts";
import { parseMarkdown, spanOf } from "../../text/parse.ts";
import { TOO_COMPLEX } from "../../text/parse-limits.ts";
import { oneLine } from "../../text/plain-text.ts";
import { ID_AND_TITLE, refuseStrayBoxes, refuseStrayFlags, refuseUnmarkedStories } from "./overlooked.ts";
import type { Prd, Story } from "./prd.ts";
import { inCaseOf, oppositeOf, stateOf } from "./vocabulary.ts";

const FLAG = /\[\s*passes\s*:\s{0,99}([^\]\s]{0,99})\s{0,99}\\?\]/dgi;
/**
 * GitHub knows only `[ ]` and `[x]`. People also write `[]`, and `[~]` or `[-]` for work that has begun. Some editors
 * save a box as `\[ \]`.
 */
const BOX = /^((?:[-*+]|\d+[.)]|#+)\s+\\?)\[(\s*(?:[xX✓✔~/!?>.-]\s*)?)\\?\](?![([:])/;
/** Kiro puts a star after the box of an optional task: `- [ ]* 1.2 Property tests`. A formatter may escape it. */
const STAR = /^(?:\\?\*(?=\s)| \\?\*(?= \d+\.))/;
const OPTIONAL_TASKS = "A task marked `[ ]*` is optional: leave it undone and unticked.";
/** What may follow a list item's flag. Further words of the sentence make it an instruction about flags. */
const END_OR_REMARK = /^[\s*_`#]*($|[(:–—]|- |<!--)/;
const LONE_FLAG = /^(status\s*:\s*)?\[\s*passes[^\]]*\]$/i;

/** A no-break space that was not saved as UTF-8: a bad byte after a line's marker, or in or after a box or a flag's colon. */
const DAMAGED_SPACE = /(?<=^ {0,12}(?:[-*+]|\d{1,9}[.)]|#{1,6})|\[.?\]|\[passes:)\ufffd|(?<=\[)\ufffd(?=\])/gm;

/** A flag or a checkbox. */
interface Mark {
  state: Story["state"];
  reopen: Edit[];
}

interface Section {
  heading: Heading;
  body: RootContent[];
}

/** Null for a file with no `[passes: …]` flag and no checkbox. Code, quotes and comments hold no stories. */
export function parseMarkdownPrd(written: string, file: string): Prd | null {
  // Pasted text has no-break spaces where Markdown wants plain ones. The offsets stay the same.
  const text = written.replace(/[\u00a0\u2007\u202f]/g, " ").replace(DAMAGED_SPACE, " ");
  const tree = parseMarkdown(text);
  if (!tree) {
    throw new UserError(`${file} ${TOO_COMPLEX}.`, {
      hint: "Flatten or split it, and put logs and data in a code fence. A JSON PRD can hold more stories.",
    });
  }
  const flagged = storiesIn(tree.children, text, (node, body) => flagOn(node, body, text, file));
  const stories =
    flagged.length > 0 ? flagged : storiesIn(tree.children, text, (node, body) => boxesOn(node, body, text));
  if (stories.length === 0) return null;
  if (flagged.length === 0) refuseStrayBoxes(tree, file);
  else refuseStrayFlags(tree, file);
  refuseUnmarkedStories(tree, stories, file);
  const title = tree.children.find((node) => node.type === "heading" && node.depth === 1);
  return {
    name: title ? oneLine(textOf(title).replace(FLAG, "")) : null,
    description: "",
    branchName: null,
    tag: null,
    stories,
    damagedLine: written.split("\n").find((line) => line.includes(BAD_BYTE)),
    howToFinish: flagged.length > 0 ? "change its `[passes: false]` to `[passes: true]`" : "tick its boxes, as `[x]`",
    whatToLeave: flagged.length === 0 && hasOptionalTask(tree, text) ? [OPTIONAL_TASKS] : [],
  };
}

type MarkReader = (node: Heading | ListItem, body: Nodes[]) => Mark | null;

function storiesIn(blocks: RootContent[], text: string, markOn: MarkReader): Story[] {
  const stories: Story[] = [];
  for (let index = 0; index < blocks.length; index++) {
    const node = blocks[index] as RootContent;
    if (node.type === "list") stories.push(...node.children.flatMap((item) => storiesInItem(item, text, markOn)));
    if (node.type !== "heading") continue;
    const { heading, body } = sectionAt(node, blocks, index + 1, markOn);
    const mark = markOn(heading, body);
    if (!mark) continue;
    stories.push(storyFrom(textOf(heading), mark, body, text));
    // A flag below a flagged heading is a story of its own. A checkbox there is part of the heading's mark.
    if (!body.some((block) => block.type === "list" && hasFlag(block, text))) index += body.length;
  }
  return stories;
}

/** What follows a heading, up to the next one of its rank or the next that is a story itself. */
function sectionAt(heading: Heading, blocks: RootContent[], start: number, markOn: MarkReader): Section {
  const endsIt = (node: RootContent): unknown =>
    node.type === "heading" && (node.depth <= heading.depth || markOn(node, []) || ID_AND_TITLE.test(textOf(node)));
  let end = start;
  while (end < blocks.length && !endsIt(blocks[end] as RootContent)) end++;
  return { heading, body: blocks.slice(start, end) };
}

function storiesInItem(item: ListItem, text: string, markOn: MarkReader): Story[] {
  const [first, ...body] = item.children;
  const mark = markOn(item, body);
  const inner = !mark || body.some((block) => hasFlag(block, text)) ? storiesIn(item.children, text, markOn) : [];
  return mark ? [storyFrom(first ? textOf(first) : "", mark, body, text), ...inner] : inner;
}

function storyFrom(line: string, mark: Mark, body: Nodes[], text: string): Story {
  const name = withoutMarks(line);
  const [, id = null, title = name] = ID_AND_TITLE.exec(name) ?? [];
  const source = (node: Nodes): string => text.slice(...spanOf(node)).replace(/\r\n?/g, "\n");
  const items = body.flatMap((node) => (node.type === "list" ? node.children : []));
  return {
    id,
    title,
    otherFields: "",
    phase: 0,
    priority: null,
    dependsOn: [],
    ...mark,
    description: body
      .filter(({ type }) => type !== "list" && type !== "thematicBreak")
      .map(source)
      .join("\n\n"),
    criteria: items
      .filter((item) => !isOptional(item, text))
      .map((item) => withoutMarks(source(item).replace(/^\S+\s*/, "")))
      .filter(Boolean),
  };
}

function withoutMarks(line: string): string {
  const [box] = BOX.exec(`- ${line}`) ?? [];
  return oneLine((box ? line.slice(box.length - 2).replace(STAR, "") : line).replace(FLAG, ""));
}

/** A heading's flag may also stand on a line of its own below it. */
function flagOn(node: Heading | ListItem, body: Nodes[], text: string, file: string): Mark | null {
  const below = body.find((it) => it.type === "heading" || (it.type === "paragraph" && LONE_FLAG.test(textOf(it))));
  const line = node.type === "listItem" ? node.children[0] : below?.type === "paragraph" ? below : node;
  const [match] = line && line.type !== "list" ? flagsIn(line, text) : [];
  if (!match) return null;
  const word = text.slice(match.start, match.end);
  const state = stateOf(word);
  if (!state) {
    const place = `${file}:${line?.position?.start.line}`;
    throw new UserError(`${place}: [passes: ${word}] says neither done nor open.`, {
      hint: "Write [passes: false] or [passes: true].",
    });
  }
  const reopen = { ...match, text: oppositeOf(word) ?? inCaseOf(word, "false") };
  return { state, reopen: state === "open" ? [] : [reopen, ...(boxOn(node, text)?.reopen ?? [])] };
}

/** Where the flags' values stand. One that is part of a sentence's code is an instruction about flags, not a flag. */
function flagsIn(node: Nodes, text: string): { start: number; end: number }[] {
  const found: { start: number; end: number }[] = [];
  visit(node, (child, index, parent) => {
    if (child.type === "blockquote") return "skip";
    const endsHeading = parent?.type === "heading" && index === parent.children.length - 1;
    if (child.type !== "text" && !(child.type === "inlineCode" && endsHeading)) return undefined;
    const [offset, end] = spanOf(child);
    for (const match of text.slice(offset, end).matchAll(FLAG)) {
      const [from = 0, to = 0] = match.indices?.[1] ?? [];
      const endsLine = END_OR_REMARK.test(/^.*/.exec(text.slice(offset + match.index + match[0].length))?.[0] ?? "");
      if (endsLine || node.type === "heading" || match.index === 0)
        found.push({ start: offset + from, end: offset + to });
    }
    return undefined;
  });
  return found;
}

function hasFlag(node: Nodes, text: string): boolean {
  return flagsIn(node, text).length > 0;
}

/**
 * A story is done once its own box and all below it are ticked, except optional ones. A heading such as `US-1: …` needs
 * no box of its own.
 */
function boxesOn(node: Heading | ListItem, body: Nodes[], text: string): Mark | null {
  const own = boxOn(node, text);
  if (!own && (node.type !== "heading" || !ID_AND_TITLE.test(textOf(node)))) return null;
  if (own?.state === "dropped") return own;
  const boxes = own ? [own] : [];
  for (const block of body) {
    visit(block, (child) => {
      const box = child.type === "listItem" ? boxOn(child, text) : null;
      if (box) boxes.push(box);
      return child.type === "blockquote" || box?.state === "dropped" ? "skip" : undefined;
    });
  }
  const state = (["open", "done", "dropped"] as const).find((it) => boxes.some((box) => box.state === it));
  if (!state) return null;
  return {
    state,
    reopen: boxes.flatMap(({ reopen }) => reopen),
  };
}

function isOptional(node: Nodes, text: string): boolean {
  return (node.type === "listItem" || node.type === "heading") && boxOn(node, text)?.state === "dropped";
}

function hasOptionalTask(node: Nodes, text: string): boolean {
  return isOptional(node, text) || ("children" in node && node.children.some((child) => hasOptionalTask(child, text)));
}

function boxOn(node: Heading | ListItem, text: string): Mark | null {
  const [offset, end] = spanOf(node);
  const [whole, lead = "", inside = ""] = BOX.exec(text.slice(offset, end)) ?? [];
  if (!whole || !text.slice(offset + whole.length, end).trim()) return null;
  const start = offset + lead.length + 1;
  const hasStar = STAR.test(text.slice(offset + whole.length, end));
  // `[-]*` is an optional task that someone has begun, so it is open.
  if (!/[x✓✔]/i.test(inside)) return { state: hasStar && !inside.trim() ? "dropped" : "open", reopen: [] };
  return { state: "done", reopen: [{ start, end: start + inside.length, text: " " }] };
}
