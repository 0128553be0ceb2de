import { getNodeValue, type Node, printParseErrorCode } from "jsonc-parser";
import { UserError } from "../../system/user-error.ts";
import type { Edit } from "../../text/encoding.ts";
import { parseJsonTree, TOO_DEEP } from "../../text/parse-json.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import { findDoneFlags } from "./find-done-flags.ts";
import { type Entry, findStories, hasFlag } from "./find-stories.ts";
import { findTag } from "./find-tag.ts";
import { entriesOf, type Member, membersNamed, membersOf, scalarText, textNamed } from "./json-tree.ts";
import type { Prd, Story, Tag } from "./prd.ts";
import { DONE_FLAGS, type DoneFlags, inCaseOf, KEYS, oppositeOf, plain, priorityOf, stateOf } from "./vocabulary.ts";

const EXAMPLE = '{"userStories": [{"id": "US-1", "title": "…", "acceptanceCriteria": ["…"], "passes": false}]}';

interface Source {
  text: string;
  file: string;
}

interface Flag extends Member {
  word: string;
  state: Story["state"] | undefined;
}

export function parseJsonPrd(text: string, file: string, currentTag: string | null): Prd {
  const source = { text, file };
  const root = parseRoot(source);
  const { tag = null, node: plan = root } = findTag(root, currentTag, file) ?? {};
  const doneFlags = findDoneFlags(plan, file);
  const entries = findStories(plan, doneFlags);
  const flags = entries.flatMap(({ node }) => flagsOf(node, doneFlags)).filter(({ state }) => state);
  if (!entries.some(({ node }) => hasFlag(node, doneFlags.all))) throw noStories(plan, entries, file);
  refuseUnread(entries, source);
  // By key, the first flag that has the file's own word for a story that is not begun.
  const fresh = flags.filter(({ word }) => /^(todo|pending|open|notstarted)$/.test(plain(word)));
  const freshFlags = new Map(fresh.reverse().map((flag) => [flag.key, flag]));
  const stories = entries.map((entry) => parseStory(entry, doneFlags, freshFlags, source));
  const about = [root, ...membersNamed(root, ["project", "metadata", "meta", "prd"]).map(({ value }) => value)];
  const stated = (names: readonly string[]): string | null =>
    about.map((it) => textNamed(it, names)).find(Boolean) ?? null;
  return {
    name: stated(KEYS.name),
    description: stated(KEYS.description) ?? "",
    branchName: stated(KEYS.branch),
    stories,
    tag,
    howToFinish: howToFinish(flags, doneFlags),
    whatToLeave: whatToLeave(entries, tag, source),
  };
}

function parseRoot(source: Source): Node {
  if (source.text.trim() === "")
    throw new UserError(`${source.file} is empty.`, { hint: `A PRD looks like ${EXAMPLE}` });
  const parsed = parseJsonTree(source.text, { allowTrailingComma: true });
  if (!parsed) throw new UserError(`${source.file} ${TOO_DEEP}.`, { hint: `Flatten it. A PRD looks like ${EXAMPLE}` });
  const { root, errors } = parsed;
  if (root && !errors[0]) return root;
  const { error = 1, offset = 0 } = errors[0] ?? {};
  const problem = printParseErrorCode(error)
    .replace(/\B(?=[A-Z])/g, " ")
    .toLowerCase();
  const near = truncate(oneLine(source.text.slice(offset, offset + 80)), 40) || "the end of the file";
  throw new UserError(`${placeOf(offset, source)} is not valid JSON: ${problem}, at ${near}`, {
    hint: near.startsWith("```")
      ? "Remove the lines of backticks around the JSON."
      : "Look there, and on the line before, for a missing comma, quote or bracket.",
  });
}

function noStories(root: Node, [first]: Entry[], file: string): UserError {
  const keysOf = (node: Node): string =>
    truncate(
      membersOf(node)
        .map(({ key }) => JSON.stringify(key))
        .join(", "),
      300,
    );
  if (first) {
    return new UserError(
      `No story in ${file} has a done flag. The first in "${first.list}" has ${keysOf(first.node) || "no keys"}.`,
      {
        hint: 'Add "passes": false to each. "done", "completed" and "status" work too.',
      },
    );
  }
  const found = keysOf(root) ? `the keys ${keysOf(root)}` : `a JSON ${root.type}`;
  return new UserError(`${file} has no stories. Found ${found}, with no list of story objects.`, {
    hint: `Expected a list such as "userStories", "stories" or "tasks": ${EXAMPLE}`,
  });
}

function refuseUnread(entries: Entry[], source: Source): void {
  const unread = entries.find(({ isUnread }) => isUnread);
  if (!unread) return;
  const { node, list } = unread;
  throw new UserError(
    `${placeOf(node.offset, source)}: ${excerpt(node, source)} in "${list}" has no stories that ralph can read.`,
    { hint: 'Write its work as in the others: a list such as "tasks", of objects with a title and a done flag.' },
  );
}

function parseStory(
  { node, list, key, phase, offSwitch }: Entry,
  doneFlags: DoneFlags,
  freshFlags: Map<string, Flag>,
  source: Source,
): Story {
  const id = textNamed(node, KEYS.id) ?? key;
  const description = textNamed(node, KEYS.description) ?? "";
  const title = oneLine(textNamed(node, KEYS.title) ?? (description || id || ""));
  if (!title) {
    throw new UserError(`${placeOf(node.offset, source)}: ${excerpt(node, source)} in "${list}" is not a story.`, {
      hint: 'Each story is an object with a "title", "name" or "description".',
    });
  }
  const flags = flagsOf(node, doneFlags);
  const state = flags.find((flag) => flag.state)?.state;
  if (flags[0] && !state) {
    const { key: name, value } = flags[0];
    throw new UserError(
      `${placeOf(value.offset, source)}: "${name}" is ${excerpt(value, source)}, which says neither done nor open.`,
      {
        hint: 'Write true or false, or a status such as "todo", "in_progress" or "done".',
      },
    );
  }
  return {
    id,
    title,
    description: oneLine(description) === title ? "" : description,
    criteria: listNamed(node, KEYS.criteria)
      .map((it) => criterionText(it, source))
      .filter(Boolean),
    otherFields: otherFields(node, doneFlags),
    state: offSwitch ? "dropped" : (state ?? "open"),
    phase,
    priority: priorityOf(textNamed(node, KEYS.priority) ?? ""),
    dependsOn: listNamed(node, KEYS.dependsOn).flatMap(dependencyIds),
    reopen: flags
      .filter((flag) => flag.state && flag.state !== "open")
      .map((flag) => reopening(flag, freshFlags.get(flag.key))),
  };
}

function otherFields(node: Node, doneFlags: DoneFlags): string {
  const read = [KEYS.id, KEYS.title, KEYS.description, KEYS.criteria, KEYS.priority, KEYS.dependsOn];
  const used = [...read.map((names) => names.find((name) => listNamed(node, [name]).length > 0)), ...doneFlags.all];
  const others = membersOf(node)
    .filter(({ key, value }) => !used.includes(plain(key)) && (value.children?.length || value.value))
    .map(({ key, value }) => [key, getNodeValue(value)]);
  return others.length > 0 ? JSON.stringify(Object.fromEntries(others), null, 2) : "";
}

function flagsOf(node: Node, doneFlags: DoneFlags): Flag[] {
  return membersNamed(node, doneFlags.all).map(({ key, value }) => {
    const word = value.children ? "?" : String(value.value);
    return { key, value, word, state: stateOf(word) };
  });
}

function reopening(flag: Flag, fresh: Flag | undefined): Edit {
  const word = oppositeOf(flag.word) ?? fresh?.word.replace(/[^\w -]/g, "") ?? inCaseOf(flag.word, "pending");
  const { offset, length, type } = flag.value;
  return { start: offset, end: offset + length, text: type === "string" ? JSON.stringify(word) : word };
}

function howToFinish(flags: Flag[], doneFlags: DoneFlags): string {
  const [{ key, value, word, state }] = flags as [Flag];
  const done = flags.find((flag) => flag.key === key && flag.state === "done")?.word;
  const usual = doneFlags.yesNo.includes(plain(key)) ? "true" : inCaseOf(word, "done");
  const finished = done ?? (state === "open" ? oppositeOf(word) : undefined) ?? usual;
  const isQuoted = value.type === "string" || !/^(true|1)$/.test(finished);
  return `set ${JSON.stringify(key)}: ${isQuoted ? JSON.stringify(finished) : finished}`;
}

function whatToLeave(entries: Entry[], tag: Tag | null, source: Source): string[] {
  const byKey = new Map(
    entries.flatMap(({ offSwitch }) => (offSwitch ? [[offSwitch.key, offSwitch.value] as const] : [])),
  );
  const switches = [...byKey].map(([key, value]) => `${JSON.stringify(key)}: ${excerpt(value, source)}`);
  return [
    ...(tag
      ? [`Work only on the tasks under ${JSON.stringify(tag.name)}. Leave the file's other lists as they are.`]
      : []),
    ...(switches.length > 0 ? [`Leave out whatever is switched off, as by ${switches.join(" or ")}.`] : []),
  ];
}

function listNamed(node: Node, names: readonly string[]): Node[] {
  const lists = membersNamed(node, names).map(({ value }) => entriesOf(value).filter(({ type }) => type !== "null"));
  return lists.find((list) => list.length > 0) ?? [];
}

/** A criterion may be an object, such as `{"text": …, "testCommand": …}` or `{"given": …, "then": …}`. */
function criterionText(node: Node, source: Source): string {
  const parts = membersOf(node).filter(({ key }) => ![...KEYS.id, ...DONE_FLAGS].includes(plain(key)));
  const texts = parts.map(({ value }) => scalarText(value)).filter(Boolean);
  if (texts.length > 0) return texts.join(" / ");
  return node.children ? oneLine(source.text.slice(node.offset, node.offset + node.length)) : scalarText(node);
}

function dependencyIds(node: Node): string[] {
  const ids = (textNamed(node, KEYS.id) ?? scalarText(node)).split(",").map((id) => id.trim());
  return ids.filter((id) => !/^(none|n\/a|-|)$/i.test(id));
}

function placeOf(offset: number, { text, file }: Source): string {
  return `${file}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
}

function excerpt({ offset, length }: Node, { text }: Source): string {
  return truncate(oneLine(text.slice(offset, offset + length)), 60);
}
