import { type Git, splitNul } from "../git/run-git.ts";
import { type FileChange, readBlobId, readStatus } from "./changes.ts";
import { updateRecord, type Workspace } from "./record.ts";
import { REGISTRATION } from "./repository.ts";
import {
  HOLDS_MARKERS,
  LARGEST_SALVAGED_BYTES,
  listStaged,
  PATHS_FROM_INPUT,
  pathInput,
  readNewHead,
  type SalvageRules,
  sortChanges,
  stageChanges,
} from "./salvage.ts";
import { statInside } from "./untrusted-files.ts";

type Operation = "rebase" | "am" | "merge" | "cherry-pick" | "revert";

/** The file by which git knows that each is in progress. */
const SIGNS: [string, Operation][] = [
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["rebase-merge", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
];

/** Completes a merge, rebase or the like whose conflicts are all resolved, or abandons it. Returns what it committed. */
export async function settleOperation(workspace: Workspace, git: Git, rules: SalvageRules): Promise<string[]> {
  const operation = inProgress(workspace);
  if (!operation) return [];
  const { head, changes } = await readStatus(git);
  const merge = operation === "merge" ? await readGitsMerge(git) : null;
  const own = merge ? await withoutIncoming(git, changes) : changes;
  const { safe, left } = await sortChanges(git, own, rules);
  const open = changes.some((change) => change.conflict && !(safe.includes(change) && isResolved(rules.tree, change)));
  if (!open && !left.some(({ reason }) => reason === HOLDS_MARKERS)) {
    // The whole index is committed, so what the agent staged and the rules leave must come out of it.
    const kept = new Set(safe);
    // A pointer that resolves a conflict stays. The outgoing checks look at it.
    const resolvesPointer = ({ path, nested }: FileChange): boolean => nested && Boolean(merge?.conflicts.has(path));
    const unwanted = own.filter((it) => !kept.has(it) && !resolvesPointer(it) && (it.isNew || !it.unstaged));
    await resetPaths(
      git,
      "HEAD",
      unwanted.map(({ path }) => path),
    );
    const included = merge ? safe.filter(({ path }) => merge.conflicts.has(path)) : safe;
    await stageChanges(git, included);
    if (merge) {
      // The merge holds git's result and the resolutions alone. The agent's other edits are saved after it.
      const others = (await listStaged(git, merge.tree)).filter((path) => !merge.conflicts.has(path));
      await resetPaths(git, merge.tree, others);
    }
    await complete(git, operation, head);
    if (!inProgress(workspace)) return included.map(({ path }) => path);
  }
  // Recorded first: once it is abandoned, nothing shows that it was ever begun.
  updateRecord(workspace.dir, { unfinishedMerge: true });
  await abandon(git, operation);
  return [];
}

function inProgress({ repository }: Workspace): Operation | undefined {
  return SIGNS.find(([file]) => statInside(repository, `${REGISTRATION}/${file}`))?.[1];
}

/** What git alone makes of the merge in progress. */
async function readGitsMerge(git: Git): Promise<{ tree: string; conflicts: Set<string> }> {
  const theirs = (await git(["rev-parse", "--verify", "MERGE_HEAD"])).stdout.trim();
  const flags = ["--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const [tree = "", ...files] = splitNul((await git(["merge-tree", ...flags, "HEAD", theirs], { accept: [1] })).stdout);
  return { tree, conflicts: new Set(files) };
}

/** A file that is just as the other side has it is not the agent's, and goes in whatever its name. */
async function withoutIncoming(git: Git, changes: FileChange[]): Promise<FileChange[]> {
  const differing = new Set(await listStaged(git, "MERGE_HEAD"));
  return changes.filter(({ path, unstaged }) => unstaged || differing.has(path));
}

/** A binary file, or one that a side deleted, has no markers to go by. It is resolved only once it is staged. */
function isResolved(tree: string, { path, conflict }: FileChange): boolean {
  const blob = readBlobId(tree, path, LARGEST_SALVAGED_BYTES);
  return Boolean(conflict?.bothSides && blob && blob !== conflict.ours);
}

async function resetPaths(git: Git, to: string, paths: string[]): Promise<void> {
  if (paths.length > 0) await git(["reset", "--quiet", to, ...PATHS_FROM_INPUT], pathInput(paths));
}

async function complete(git: Git, operation: Operation, head: string | null): Promise<void> {
  if (operation === "merge") {
    await git(["commit", "--quiet", "--no-edit", "--cleanup=strip"]);
    await readNewHead(git, head);
  } else {
    // It may stop again at a later commit, which the caller sees.
    await git([operation, "--continue"], { accept: [1, 128] });
  }
}

async function abandon(git: Git, operation: Operation): Promise<void> {
  if ((await git([operation, "--abort"], { accept: [1, 128] })).exitCode === 0) return;
  // git declines when a merged file was edited afterwards.
  await git(["reset", "--quiet", "--hard"]);
  if (operation !== "merge") await git([operation, "--quit"]);
}
