import type { Mirror } from "./mirror.ts";
import type { LoggedCommit } from "./own-commits.ts";
import { isSalvage } from "./plan-message.ts";
import { listDifferences, listEntries, POINTER_MODE, type TreeEntry } from "./trees.ts";

/** A file that the head has just as ralph committed it for the agent, with the hooks off. */
export interface SalvagedFile {
  saved: TreeEntry;
  /** As it was before ralph committed it. */
  before: TreeEntry;
  /** The first unpushed commit that saved it, and how it was before that one. */
  unpushed: { commit: string; before: TreeEntry } | null;
  /** It resolves a conflict in a merge that ralph completed, so it cannot be left out. */
  isResolution: boolean;
}

interface Sources {
  head: string;
  /** The commits to look through, oldest first, and those of them that the remote lacks. */
  commits: LoggedCommit[];
  unpushed: LoggedCommit[];
  /** What ralph is known to have committed, which tells its merges from the agent's. */
  salvaged: string[];
}

export async function listSalvagedFiles(mirror: Mirror, sources: Sources): Promise<SalvagedFile[]> {
  const { head, commits, salvaged } = sources;
  const files = new Map<string, SalvagedFile>();
  for (const { sha, parents, message } of commits) {
    const isUnpushed = sources.unpushed.some((commit) => commit.sha === sha);
    const isResolution = isUnpushed && parents.length > 1 && salvaged.length > 0;
    if (!parents[0] || !(isResolution || isSalvage(message))) continue;
    for (const { from, to } of await listDifferences(mirror.git, parents[0], sha)) {
      const last = files.get(to.path);
      if (to.mode === POINTER_MODE || (isResolution && (last || !salvaged.includes(to.path)))) continue;
      const earlier = last && !last.isResolution && last.saved.id === from.id ? last : null;
      const unpushed = earlier?.unpushed ?? (isUnpushed && !isResolution ? { commit: sha, before: from } : null);
      files.set(to.path, { saved: to, before: earlier?.before ?? from, unpushed, isResolution });
    }
  }
  if (files.size === 0) return [];
  const tip = new Map((await listEntries(mirror, head)).map(({ path, id }) => [path, id]));
  // What the agent has committed again since went through the hooks then.
  const isAsSaved = ({ path, id }: TreeEntry): boolean => (tip.get(path) ?? "0".repeat(id.length)) === id;
  const differs = ({ saved, before }: SalvagedFile): boolean => saved.id !== before.id || saved.mode !== before.mode;
  return [...files.values()].filter((file) => isAsSaved(file.saved) && differs(file));
}
