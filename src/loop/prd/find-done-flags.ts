import type { Node } from "jsonc-parser";
import { UserError } from "../../system/user-error.ts";
import { findStories, hasFlag } from "./find-stories.ts";
import { type Member, membersOf } from "./json-tree.ts";
import { DONE_FLAGS, type DoneFlags, isAchievement, plain, USUAL_FLAGS } from "./vocabulary.ts";

/** More than one is an error anyway, and each costs a look at every story. */
const MOST_CANDIDATES = 20;

/** The usual keys. In a file that has none of them, its one yes-or-no key that reads like an achievement, as `tested`. */
export function findDoneFlags(root: Node, file: string): DoneFlags {
  const usual = findStories(root, USUAL_FLAGS);
  if (usual.some(({ node }) => hasFlag(node, DONE_FLAGS))) return USUAL_FLAGS;
  const spellings = new Map(
    membersBelow(root)
      .filter(isCandidate)
      .map(({ key }) => [plain(key), key]),
  );
  const candidates = [...spellings.keys()].slice(0, MOST_CANDIDATES);
  // A list of browsers that were `tested` must not take the place of features that have no flag.
  const entries = usual.length > 0 ? usual : findStories(root, { yesNo: candidates, all: candidates });
  const used = candidates.filter((key) => entries.some(({ node }) => hasFlag(node, [key])));
  if (used.length < 2) return used.length === 1 ? { yesNo: used, all: used } : USUAL_FLAGS;
  const names = used.map((key) => JSON.stringify(spellings.get(key))).join(" or ");
  throw new UserError(`The done flag in ${file} could be ${names}.`, {
    hint: 'Rename the one that means "done" to "passes".',
  });
}

function isCandidate({ key, value }: Member): boolean {
  return /^(true|false|yes|no)$/i.test(String(value.value)) && isAchievement(key);
}

function membersBelow(node: Node): Member[] {
  if (node.type === "array") return (node.children ?? []).flatMap(membersBelow);
  return membersOf(node).flatMap((member) => [member, ...membersBelow(member.value)]);
}
