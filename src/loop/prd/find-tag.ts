// Task Master keeps several lists of tasks in one file, and calls them tags: `{"master": {"tasks": […]}, "search": …}`.
import type { Node } from "jsonc-parser";
import { UserError } from "../../system/user-error.ts";
import { oneLine, renderSome } from "../../text/plain-text.ts";
import { membersNamed, membersOf } from "./json-tree.ts";
import type { Tag } from "./prd.ts";

const DEFAULT_TAG = "master";

/** The tag to work on, with its part of the file. Null for a file without tags. `current` is from `state.json`. */
export function findTag(root: Node, current: string | null, file: string): { tag: Tag; node: Node } | null {
  const tasksOf = (node: Node): Node[] | undefined => membersNamed(node, ["tasks"])[0]?.value.children;
  const tags = membersOf(root).filter(({ value }) => tasksOf(value));
  const names = tags.map(({ key }) => key);
  // Without either sign of Task Master, `{"backend": {"tasks": …}, "frontend": …}` is one plan in two parts.
  if (names.length === 0 || (current === null && !names.includes(DEFAULT_TAG))) return null;
  const name = current ?? DEFAULT_TAG;
  const node = tags.findLast(({ key }) => key === name)?.value;
  if (node && tasksOf(node)?.length) return { tag: { name, others: names.filter((it) => it !== name) }, node };
  const shown = (tag: string): string => JSON.stringify(oneLine(tag));
  throw new UserError(
    `${file} has no tasks in the current tag, ${shown(name)}. Its tags are ${renderSome(names.map(shown), 10)}.`,
    {
      hint: 'Set "currentTag" in .taskmaster/state.json to the tag that you want built.',
    },
  );
}
