// What looks like open work in a Markdown task file, and is no story. Passed over in silence, it would let the rest
// count as "all done".
import type { Nodes, Root } from "mdast";
import { toString as textOf } from "mdast-util-to-string";
import { visit } from "unist-util-visit";
import { UserError } from "../../system/user-error.ts";
import { oneLine, terminalText } from "../../text/plain-text.ts";
import type { Story } from "./prd.ts";

/** As in `US-1: Title`. A dash that was not saved as UTF-8 is a bad byte. */
export const ID_AND_TITLE = /^([A-Z][A-Z\d]*(?:-[A-Z]+)*-?\d+(?:\.\d+)*[a-z]?)\s*[:.–—\ufffd-]\s+(.+)$/;
const STRAY_BOX = /^[^\p{L}\p{N}…]{0,8}\[ \]\s*\S/u;
const FLAG = /\[\s*passes\s*:/i;
const NEAR_FLAG_IN_HEADING = /\bpass(es|ed)?\W{1,3}false\W*$/i;
const NEAR_FLAG_ALONE = /^\W*pass(es|ed)?\W{1,3}false\W*$/im;

export function refuseStrayBoxes(tree: Nodes, file: string): void {
  visit(tree, (node, index, parent) => {
    if (node.type === "blockquote") return "skip";
    if (holdsOpenBox(node)) throw strayBox(file, lineOf(node));
    if (node.type !== "paragraph") return undefined;
    const lines = node.children
      .map((child) => (child.type === "text" ? child.value : child.type === "break" ? "\n" : "…"))
      .join("")
      .split("\n");
    const stray = lines.findIndex(
      (line, at) => STRAY_BOX.test(terminalText(line)) && (at > 0 || index !== 0 || parent?.type !== "listItem"),
    );
    if (stray < 0) return undefined;
    throw strayBox(file, lineOf(node) + stray);
  });
}

export function refuseStrayFlags(tree: Root, file: string): void {
  visit(tree, (node) => {
    if (node.type === "blockquote") return "skip";
    if (node.type !== "heading" && node.type !== "paragraph") return undefined;
    const [near] = (node.type === "heading" ? NEAR_FLAG_IN_HEADING : NEAR_FLAG_ALONE).exec(textOf(node)) ?? [];
    if (!near || FLAG.test(textOf(node))) return undefined;
    throw new UserError(`${file}:${lineOf(node)} has ${JSON.stringify(oneLine(near))}, which is not a flag.`, {
      hint: "Write [passes: false] at the end of the story's heading.",
    });
  });
}

/** A heading `US-2: …` beside the story `US-1: …` is a story too, and nothing says whether it is done. */
export function refuseUnmarkedStories(tree: Root, stories: readonly Story[], file: string): void {
  const ids = new Set(stories.map(({ id }) => id));
  const named = tree.children.flatMap((node) => {
    const id = node.type === "heading" && ID_AND_TITLE.exec(textOf(node))?.[1];
    return id ? { id, node, series: `${node.depth} ${id.replace(/\d+[a-z]?/g, "")}` } : [];
  });
  const known = new Set(named.filter(({ id }) => ids.has(id)).map(({ series }) => series));
  const unmarked = named.find(({ id, series }) => !ids.has(id) && known.has(series));
  if (!unmarked) return;
  throw new UserError(`${file}:${lineOf(unmarked.node)}: nothing says whether ${unmarked.id} is done.`, {
    hint: "Mark it as the other stories are marked: with [passes: false], or with a `- [ ]` item below it.",
  });
}

/** Markdown reads no list in a table, or in HTML such as `<details>` without an empty line after it. */
function holdsOpenBox(node: Nodes): boolean {
  if (node.type === "tableCell") return node.children[0]?.type === "text" && /^(- )?\[ \]/.test(textOf(node));
  return node.type === "html" && /^[ \t]*[-*+] \[ \]/m.test(node.value.replace(/<!--.*?(-->|$)/gs, ""));
}

function strayBox(file: string, line: number): UserError {
  return new UserError(`${file}:${line} has a checkbox that is not a list item.`, {
    hint: "Start the line with `- [ ] `, indented like the others. Below an HTML tag, leave a line empty first.",
  });
}

function lineOf(node: Nodes): number {
  return node.position?.start.line ?? 1;
}
