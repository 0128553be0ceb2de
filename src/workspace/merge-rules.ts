// The two kinds of conflict that ralph resolves by keeping both sides: in a file that the repo marks `merge=union`, and
// between two additions to a changelog's unreleased section. git reads no attributes in a bare repository such as the mirror.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { splitNul } from "../git/run-git.ts";
import { applyEdits, decodeText } from "../text/encoding.ts";
import type { Mirror } from "./mirror.ts";
import { isChangelog } from "./parse-changelog.ts";
import { planChangelogMerge } from "./plan-changelog.ts";
import { type TreeEntry, treeWith, withIndexOf, writeBlob } from "./trees.ts";

type MergeRule = "union" | "changelog";

type Sides = Record<"base" | "ours" | "theirs", Buffer>;

/** The rule for each of `paths` that has one. The attributes are those of `base`, so that no branch can give itself a rule. */
export async function readMergeRules(
  mirror: Mirror,
  base: string,
  paths: readonly string[],
): Promise<Map<string, MergeRule>> {
  const input = [...new Set(paths)].map((path) => `${path}\0`).join("");
  if (!input) return new Map();
  const args = ["check-attr", "--cached", "-z", "--stdin", "merge"];
  const { stdout } = await withIndexOf(mirror, base, (git) => git(args, { input }));
  const rules = new Map<string, MergeRule>();
  for (const [, path = "", driver] of stdout.matchAll(/([^\0]+)\0merge\0([^\0]*)\0/g)) {
    if (driver === "union") rules.set(path, "union");
    else if (isChangelog(path) && (driver === "unspecified" || driver === "set" || driver === "text"))
      rules.set(path, "changelog");
  }
  return rules;
}

/** The tree of a merge that conflicts in `files`, if the rules resolve every one of them. Otherwise null. */
export async function resolveByRules(
  mirror: Mirror,
  { ours, theirs, base, files }: { ours: string; theirs: string; base: string; files: readonly string[] },
): Promise<string | null> {
  const rules = await readMergeRules(mirror, base, files);
  if (files.length === 0 || !files.every((path) => rules.has(path))) return null;
  const { stdout } = await mirror.git(["merge-tree", "--write-tree", "-z", ours, theirs], { accept: [1] });
  const [tree = "", ...fields] = splitNul(stdout);
  // These fields name each kind of conflict. Any but one in a text file's lines, such as a deletion, has no rule.
  if (fields.some((field) => /^CONFLICT ?\((?!contents\))[^)]*\)$/.test(field))) return null;
  const stages = fields.flatMap((field) => {
    const [, mode, id = "", stage, path = ""] = /^(100\d+) (\w+) ([123])\t(.*)$/s.exec(field) ?? [];
    return mode ? { mode, id, stage, path } : [];
  });
  const resolved: TreeEntry[] = [];
  for (const [path, rule] of rules) {
    const [ancestor, own, other] = ["1", "2", "3"].map((n) => stages.find((it) => it.path === path && it.stage === n));
    if (!own || own.mode !== other?.mode) return null;
    const read = async (entry?: TreeEntry): Promise<Buffer> =>
      entry ? (await mirror.git(["cat-file", "blob", entry.id])).bytes : Buffer.alloc(0);
    const sides = { base: await read(ancestor), ours: await read(own), theirs: await read(other) };
    const input = rule === "union" ? await unite(mirror, sides) : uniteChangelog(sides);
    if (!input) return null;
    resolved.push({ ...own, id: await writeBlob(mirror, input) });
  }
  return treeWith(mirror, tree, resolved);
}

function uniteChangelog(sides: Sides): Buffer | null {
  const [base, ours, theirs] = [decodeText(sides.base), decodeText(sides.ours), decodeText(sides.theirs)];
  const merge = planChangelogMerge({ base, ours, theirs });
  return merge && applyEdits(sides[merge.side], [merge.edit]);
}

async function unite(mirror: Mirror, sides: Sides): Promise<Buffer> {
  const dir = await mkdtemp(join(tmpdir(), "ralph-merge-"));
  try {
    for (const [name, bytes] of Object.entries(sides)) await writeFile(join(dir, name), bytes);
    const files = ["ours", "base", "theirs"].map((name) => join(dir, name));
    return (await mirror.git(["merge-file", "--stdout", "--union", ...files])).bytes;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
