// Which of the conflicts between open pull requests ralph will resolve by rule, with no session.

import { readBlobs } from "../../evidence/read-blobs.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { readMergeRules } from "../../workspace/merge-rules.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { onlyAddsUnreleased } from "../../workspace/plan-changelog.ts";
import type { Collisions, PullHead } from "./review.ts";

/** Each branch is merged with the base once, and judged by itself, so that the work does not grow with the number of pairs. */
export async function markRuleMerges(
  mirror: Mirror,
  base: string,
  branches: readonly PullHead[],
  { withBase, pairs }: Collisions,
): Promise<Collisions> {
  const rules = await readMergeRules(
    mirror,
    base,
    [...withBase, ...pairs].flatMap(({ files }) => files),
  );
  const hasRules = ({ files }: { files: string[] }): boolean =>
    files.length > 0 && files.every((path) => rules.has(path));
  const involved = new Set([
    ...withBase.filter(hasRules).map(({ number }) => number),
    ...pairs.filter(hasRules).flatMap(({ numbers }) => numbers),
  ]);
  const changelogs = [...rules].flatMap(([path, rule]) => (rule === "changelog" ? path : []));
  const onBase = await readBlobs(mirror.git, base, changelogs);
  /** For each branch that merges with the base: the files in which all that it does can be kept beside another's. */
  const keepable = new Map<number, string[]>();
  for (const { number, head } of branches.filter((branch) => involved.has(branch.number))) {
    const merge = await mergeTrees(mirror, head, base, base);
    if (merge.kind === "conflict") continue;
    const merged = await readBlobs(mirror.git, merge.tree, changelogs);
    const onlyAdds = (path: string): boolean =>
      onBase.has(path) && onlyAddsUnreleased(onBase.get(path) ?? "", merged.get(path) ?? "");
    keepable.set(
      number,
      [...rules.keys()].filter((path) => rules.get(path) === "union" || onlyAdds(path)),
    );
  }
  return {
    withBase: withBase.map((it) => (hasRules(it) && keepable.has(it.number) ? { ...it, isByRule: true } : it)),
    pairs: pairs.map((it) => {
      const isKept = it.numbers.every((number) => it.files.every((path) => keepable.get(number)?.includes(path)));
      return hasRules(it) && isKept ? { ...it, isByRule: true } : it;
    }),
  };
}
