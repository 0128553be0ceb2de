import type { Node } from "jsonc-parser";
import { entriesOf, membersNamed, membersOf } from "./json-tree.ts";
import { DONE_FLAGS, OTHER_LISTS, PHASE_LISTS, plain, STORY_LISTS, WORK_LIST, YES_NO_FLAGS } from "./vocabulary.ts";

/** Something in a list of stories. */
export interface Entry {
  node: Node;
  /** The name of its list, as the file spells it. */
  list: string;
  /** Its key, where the stories are an object and not an array. */
  key: string | null;
  phase: number;
  /** A phase whose neighbours hold stories, and which holds something else in their place. */
  isUnread?: boolean;
}

const KNOWN_LISTS = [...STORY_LISTS, ...OTHER_LISTS, ...PHASE_LISTS];

/**
 * Every entry that is a story, at any depth. If no list has a done flag, these are the entries of the lists that
 * look like work, so that the error can name them.
 */
export function findStories(root: Node): Entry[] {
  const found = root.type === "array" ? inList(root, "stories", 0) : inObject(root, 0);
  const flagged = new Set(found.filter(({ node }) => hasFlag(node)).map(({ list }) => plain(list)));
  if (flagged.size === 0) return found.filter(({ node }) => node.type === "object");
  return found.filter(
    ({ node, list, isUnread }) =>
      isUnread || flagged.has(plain(list)) || (STORY_LISTS.includes(plain(list)) && node.type === "object"),
  );
}

export function hasFlag(node: Node, flags: readonly string[] = DONE_FLAGS): boolean {
  return membersNamed(node, flags).length > 0;
}

function inObject(node: Node, phase: number): Entry[] {
  return membersOf(node).flatMap(({ key, value }) => {
    if (isStoryList(key, value)) return inList(value, key, phase);
    return value.type === "array"
      ? (value.children ?? []).flatMap((it) => inObject(it, phase))
      : inObject(value, phase);
  });
}

/** Under a name we do not know, `status` is not enough: risks and open questions have one too. */
function isStoryList(key: string, value: Node): boolean {
  const known = KNOWN_LISTS.includes(plain(key));
  const flags = WORK_LIST.test(plain(key)) ? DONE_FLAGS : YES_NO_FLAGS;
  if (value.type === "array") return known || (value.children ?? []).some((it) => hasFlag(it, flags));
  return known && membersOf(value).some((member) => entriesOf(member.value).some((it) => hasFlag(it)));
}

function inList(node: Node, list: string, outerPhase: number): Entry[] {
  const members =
    node.type === "array" ? (node.children ?? []).map((value) => ({ key: null, value })) : membersOf(node);
  const read = members.map(({ key, value }) => {
    const phase = PHASE_LISTS.includes(plain(list)) ? value.offset : outerPhase;
    const inner = value.type === "array" ? inList(value, list, phase) : inObject(value, phase);
    return { entry: { node: value, list, key, phase }, inner: isGroup(value, list, inner) ? inner : null };
  });
  const hasGroups = read.some(({ inner }) => inner?.some((entry) => hasFlag(entry.node)));
  return read.flatMap(({ entry, inner }) => inner ?? { ...entry, isUnread: hasGroups && holdsUnread(entry) });
}

/** Passed over in silence, it would let the other phases count as "all done". */
function holdsUnread({ node, list }: Entry): boolean {
  if (hasFlag(node) || STORY_LISTS.includes(plain(list))) return false;
  return membersOf(node).some(({ key, value }) =>
    (value.type === "array" ? entriesOf(value) : []).some((it) => STORY_LISTS.includes(plain(key)) || hasFlag(it)),
  );
}

/** A phase holds stories. A story may hold a checklist, but its own flag still decides. */
function isGroup(node: Node, list: string, inner: Entry[]): boolean {
  const work = inner.filter((entry) => entry.node.type === "object");
  if (work.length === 0) return false;
  if (!hasFlag(node)) return node.type === "array" || work.some((entry) => KNOWN_LISTS.includes(plain(entry.list)));
  if (STORY_LISTS.includes(plain(list)) && hasFlag(node, YES_NO_FLAGS)) return false;
  return work.some((entry) => KNOWN_LISTS.includes(plain(entry.list)) && hasFlag(entry.node));
}
