import type { Node } from "jsonc-parser";
import { entriesOf, type Member, membersNamed, membersOf } from "./json-tree.ts";
import {
  type DoneFlags,
  OTHER_LISTS,
  PHASE_LISTS,
  plain,
  STORY_LISTS,
  SWITCHES,
  switchesOff,
  WORK_LIST,
} from "./vocabulary.ts";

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
  /** The flag that switches it off, which may be that of its phase. */
  offSwitch: Member | undefined;
}

const KNOWN_LISTS = [...STORY_LISTS, ...OTHER_LISTS, ...PHASE_LISTS];

/**
 * Every entry that is a story, at any depth. If no list has a done flag, these are the entries of the lists that
 * look like work, so that the error can name them.
 */
export function findStories(root: Node, flags: DoneFlags): Entry[] {
  const found = root.type === "array" ? inList(root, "stories", 0, flags) : inObject(root, 0, flags);
  const flagged = new Set(found.filter(({ node }) => hasFlag(node, flags.all)).map(({ list }) => plain(list)));
  if (flagged.size === 0) return found.filter(({ node }) => node.type === "object");
  return found.filter(
    ({ node, list, isUnread }) =>
      isUnread || flagged.has(plain(list)) || (STORY_LISTS.includes(plain(list)) && node.type === "object"),
  );
}

export function hasFlag(node: Node, keys: readonly string[]): boolean {
  return membersNamed(node, keys).length > 0;
}

/** A flag such as `"skip": true`. */
function offSwitchOf(node: Node): Member | undefined {
  return membersNamed(node, SWITCHES).find(
    ({ key, value }) => !value.children && switchesOff(key, String(value.value)),
  );
}

function inObject(node: Node, phase: number, flags: DoneFlags): Entry[] {
  return membersOf(node).flatMap(({ key, value }) => {
    if (isStoryList(key, value, flags)) return inList(value, key, phase, flags);
    return value.type === "array"
      ? (value.children ?? []).flatMap((it) => inObject(it, phase, flags))
      : inObject(value, phase, flags);
  });
}

/** Under a name we do not know, `status` is not enough: risks and open questions have one too. */
function isStoryList(key: string, value: Node, flags: DoneFlags): boolean {
  const known = KNOWN_LISTS.includes(plain(key));
  const keys = WORK_LIST.test(plain(key)) ? flags.all : flags.yesNo;
  if (value.type === "array") return known || (value.children ?? []).some((it) => hasFlag(it, keys));
  return known && membersOf(value).some((member) => entriesOf(member.value).some((it) => hasFlag(it, flags.all)));
}

function inList(node: Node, list: string, outerPhase: number, flags: DoneFlags): Entry[] {
  const members =
    node.type === "array" ? (node.children ?? []).map((value) => ({ key: null, value })) : membersOf(node);
  const read = members.map(({ key, value }) => {
    const phase = PHASE_LISTS.includes(plain(list)) ? value.offset : outerPhase;
    const inner = value.type === "array" ? inList(value, list, phase, flags) : inObject(value, phase, flags);
    const offSwitch = offSwitchOf(value);
    const grouped = isGroup(value, list, inner, flags)
      ? inner.map((it) => (offSwitch ? { ...it, offSwitch } : it))
      : null;
    return { entry: { node: value, list, key, phase, offSwitch }, inner: grouped };
  });
  const hasGroups = read.some(({ inner }) => inner?.some((entry) => hasFlag(entry.node, flags.all)));
  return read.flatMap(({ entry, inner }) => inner ?? { ...entry, isUnread: hasGroups && holdsUnread(entry, flags) });
}

/** Passed over in silence, it would let the other phases count as "all done". */
function holdsUnread({ node, list }: Entry, flags: DoneFlags): boolean {
  if (hasFlag(node, flags.all) || STORY_LISTS.includes(plain(list))) return false;
  return membersOf(node).some(({ key, value }) =>
    (value.type === "array" ? entriesOf(value) : []).some(
      (it) => STORY_LISTS.includes(plain(key)) || hasFlag(it, flags.all),
    ),
  );
}

/** A phase holds stories. A story may hold a checklist, but its own flag still decides. */
function isGroup(node: Node, list: string, inner: Entry[], flags: DoneFlags): boolean {
  const work = inner.filter((entry) => entry.node.type === "object");
  if (work.length === 0) return false;
  if (!hasFlag(node, flags.all))
    return node.type === "array" || work.some((entry) => KNOWN_LISTS.includes(plain(entry.list)));
  if (STORY_LISTS.includes(plain(list)) && hasFlag(node, flags.yesNo)) return false;
  return work.some((entry) => KNOWN_LISTS.includes(plain(entry.list)) && hasFlag(entry.node, flags.all));
}
