import type { Nodes } from "mdast";
import type { Dependencies } from "../model/snapshot.ts";
import { parseMarkdown } from "../text/parse.ts";
import { TOO_COMPLEX } from "../text/parse-limits.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { type Origin, proseOf, REFERENCE, referencesIn, uniqueReferences } from "./parse-references.ts";

import { parseTaskList } from "./parse-task-list.ts";

/** These say "wait" whatever follows them. */
const BLOCKED =
  "blocked[ -]?(?:by|on)|blockers?(?=\\s*:|$)|waiting (?:for|on)(?=\\s*:)|depends[ -]on(?=\\s*:)|after(?=\\s*:\\s*\\d+$)";
/** These also start ordinary sentences, so they count only with an issue right after them. */
const ORDERED =
  "after|depends[ -]?(?:up)?on|dependent on|dependenc(?:y|ies)|requires|prerequisites?|needs|wait(?:s|ing)? (?:for|on|until)|(?:not|don.t) (?:start )?(?:this )?(?:until|before)";
const PREAMBLE = "(?:note:|please|it|this|issue|one|is|do|only|start|should|must|can|to|be|done)\\s+";
const LEAD = new RegExp(
  `^[^\\p{L}\\p{N}#"“']*(?:${PREAMBLE}){0,6}(?:(${BLOCKED})|${ORDERED})\\b[\\s:=–—-]*(.*)$`,
  "isu",
);
const FILLER =
  /^(?:(?:we |you )?(?:merg|land|finish|clos|ship)(?:e|ing)? )?(?:(?:the |both )?(?:issues?|prs?|pull requests?)\b[\s:]*|both |[([]\s*)?/i;
/** `# 12`, a bare `12`, `site#12`, `acme/site #12`. */
const NEAR_MISS = /^(?:#\s+\d|\d+\.?$|[\w.-]+#\d+\b|[\w-]+\/[\w.-]+\s+#\d)/;
/** `#12, 13` and `#12-#14`. */
const LOOSE_LIST = /(?:,|\band)\s*(?:#\s+\d|\d+\s*(?:,|\.?$))|#\d+(?:[-–]|\.\.+| to | through )#?\d/;
const NOTHING = /^(?:none|nothing|n\/?a|no\b|nobody|_?no response|[-–—.]*$)/i;
const STARTS_WITH_REFERENCE = new RegExp(`^${REFERENCE.source}`, "i");

/** Each is read from GitHub at every poll. */
const MOST_DEPENDENCIES = 200;

/** What an issue's body says it waits for. Code, quotes, comments and struck-out text say nothing. */
export function parseDependencies(body: string | null, origin: Origin): Dependencies {
  const found: Dependencies = { waitsFor: [], unclear: null };
  const tree = parseMarkdown(withoutInvisible(body ?? ""));
  if (!tree) return { ...found, overLimit: TOO_COMPLEX };
  collectFromBlocks(tree, origin, found);
  const waitsFor = uniqueReferences(found.waitsFor);
  const listed = uniqueReferences(parseTaskList(tree, origin));
  if (waitsFor.length + listed.length <= MOST_DEPENDENCIES)
    return { ...found, waitsFor, ...(listed.length > 0 && { listed }) };
  return { waitsFor: [], unclear: null, overLimit: `waits for more than ${MOST_DEPENDENCIES} issues` };
}

function collectFromBlocks(parent: Nodes, origin: Origin, found: Dependencies): void {
  /** A lead with nothing after it, such as the heading "Blocked by", takes the blocks that follow. */
  let open: { strict: boolean; untilHeading: boolean } | null = null;
  for (const node of "children" in parent ? parent.children : []) {
    if (node.type === "blockquote" || node.type === "code") continue;
    const lines = proseOf(node, origin)
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    if (node.type === "heading") open = null;
    if (open) for (const line of lines) collectFromListed(line, open.strict && node.type === "list", origin, found);
    if (!open?.untilHeading) open = null;
    if (node.type === "list" || node.type === "listItem") collectFromBlocks(node, origin, found);
    else {
      const strict = collectFromLines(lines, origin, found);
      if (strict !== null) open = { strict, untilHeading: node.type === "heading" };
    }
  }
}

/** Returns whether a lead left open on the last line is a strict one, or null if none is left open. */
function collectFromLines(lines: string[], origin: Origin, found: Dependencies): boolean | null {
  let open: boolean | null = null;
  let listing = false;
  for (const line of lines) {
    if (listing) collectFromListed(line, false, origin, found);
    open = null;
    for (const sentence of line.split(/(?<=[.!?])\s+(?=\p{Lu})/u)) {
      const [, strict, rest] = LEAD.exec(sentence) ?? [];
      if (rest === undefined) continue;
      if (rest === "") open = strict !== undefined;
      else collectFromClause(rest, strict !== undefined, sentence, origin, found);
    }
    listing = open !== null || (listing && STARTS_WITH_REFERENCE.test(line));
  }
  return open;
}

function collectFromListed(line: string, strict: boolean, origin: Origin, found: Dependencies): void {
  if (strict || STARTS_WITH_REFERENCE.test(line.replace(FILLER, "")))
    collectFromClause(line, strict, line, origin, found);
}

function collectFromClause(clause: string, strict: boolean, line: string, origin: Origin, found: Dependencies): void {
  const rest = clause.replace(FILLER, "").trim();
  if (NOTHING.test(rest)) return;
  const references = referencesIn(
    rest.split(/[;,.(]\s*(?:see|blocks|related|unblocks|before|part of|cf)\b/i)[0] ?? "",
    origin,
  );
  const misspelt = NEAR_MISS.test(rest) || LOOSE_LIST.test(rest);
  if (strict || STARTS_WITH_REFERENCE.test(rest)) {
    found.waitsFor.push(...references);
    if (references.length === 0 || misspelt) found.unclear ??= line;
  } else if (NEAR_MISS.test(rest)) found.unclear ??= line;
  // "Depends on the schema work in #4" waits; "After the upgrade in #4 it crashes" only tells a story.
  else if (/^\W*depend/i.test(line)) found.waitsFor.push(...references);
}
