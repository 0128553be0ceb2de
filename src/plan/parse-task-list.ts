import type { Nodes } from "mdast";
import { visit } from "unist-util-visit";
import type { Reference } from "../config/repo-name.ts";
import { type Origin, proseOf, REFERENCE, referencesIn } from "./parse-references.ts";

/** `#12 Export`, `Export (#12)`, `Export: #12` and `Export - #12` stand for that issue. `Do not break #12` only mentions it. */
const STANDS_FOR_ISSUE = new RegExp(
  `^${REFERENCE.source}|[(:–—-]\\s*${REFERENCE.source}(\\s*\\([^()]*\\))?[).]*$`,
  "i",
);

/** The issues that the unticked items of a task list stand for. */
export function parseTaskList(tree: Nodes, origin: Origin): Reference[] {
  const listed: Reference[] = [];
  visit(tree, (node) => {
    if (node.type === "blockquote") return "skip";
    const text = node.type === "listItem" && node.checked === false && node.children[0];
    const line = text ? (proseOf(text, origin).trim().split("\n")[0] ?? "") : "";
    listed.push(...referencesIn(STANDS_FOR_ISSUE.exec(line)?.[0] ?? "", origin));
    return undefined;
  });
  return listed;
}
