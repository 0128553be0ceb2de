import { type Git, GitError, splitLines } from "../git/run-git.ts";
import type { LeftFile } from "../model/branch.ts";
import { killOrphans } from "../sandbox/sandbox.ts";
import { readStatus } from "./changes.ts";
import { fetchCommits } from "./fetch-commits.ts";
import { isAncestor, mergeBase, resolveRevision } from "./history.ts";
import { mergeCommits } from "./merge.ts";
import { checkKeptRef, keepCommit } from "./mirror.ts";
import { requireRecord, updateRecord, type Workspace, type WorkspaceRecord } from "./record.ts";
import { repairRepository, workspaceGit, workspacePolicy } from "./repository.ts";
import { commitChanges, type SalvageRules, sortChanges } from "./salvage.ts";
import { saveSubmoduleWork } from "./submodule-work.ts";
import { settleOperation } from "./unfinished.ts";

export interface SavedWork {
  sha: string;
  /** What the agent had left uncommitted, and ralph committed. */
  salvaged: string[];
  /** What is not in `sha`. A stash or a side branch is named here too, with the ref that keeps it in the mirror. */
  left: LeftFile[];
  /** A merge or rebase still had conflicts, and was abandoned. */
  unfinishedMerge: boolean;
}

interface Tip {
  name: string;
  sha: string;
}

/**
 * Commits what is safe to commit, and brings the agent's work into the mirror under `ref`. It is safe to repeat,
 * and heeds no abort signal, because a shutdown ends with it.
 */
export async function saveWork(
  workspace: Workspace,
  { ref, message }: { ref: string; message: string },
): Promise<SavedWork> {
  checkKeptRef(ref);
  const record = requireRecord(workspace.dir);
  if (!record.ready) throw new Error(`The workspace at ${workspace.dir} was never marked ready, so it holds no work.`);
  killOrphans(workspacePolicy(workspace));
  await repairRepository(workspace, record);
  const git = workspaceGit(workspace);
  const { head, left, tips } = record.treeLost
    ? { head: await readHead(git), left: [], tips: await listTips(git) }
    : await commitLeftovers(workspace, git, record, message);
  const [{ sha, apart }, inSubmodules] = await Promise.all([
    gather(workspace, ref, head, tips),
    saveSubmoduleWork(workspace, record.ready.submodules ?? {}, message),
  ]);
  if ((await resolveRevision(workspace.mirror, ref)) !== sha) throw new GitError(`The work did not arrive at ${ref}.`);
  const { salvaged, unfinishedMerge } = requireRecord(workspace.dir);
  const others = left.filter(({ path }) => !inSubmodules.some((it) => it.path === path));
  return { sha, salvaged, left: [...inSubmodules, ...others, ...apart], unfinishedMerge };
}

async function commitLeftovers(
  workspace: Workspace,
  git: Git,
  record: WorkspaceRecord,
  message: string,
): Promise<{ head: string | null; left: LeftFile[]; tips: Tip[] }> {
  const before = record.ready?.dirty ?? {};
  const rules: SalvageRules = { tree: workspace.tree, before, changedAgain: "commit", never: record.copies };
  const settled = await settleOperation(workspace, git, rules);
  let [status, tips] = await Promise.all([readStatus(git), listTips(git)]);
  if (tips.some(({ name }) => name === "refs/stash") && (await restoreStash(git, status.head))) {
    status = await readStatus(git);
  }
  const { safe, left } = await sortChanges(git, status.changes, rules);
  const { sha, salvaged } = await commitChanges(git, { head: status.head, changes: safe, message });
  if (settled.length + salvaged.length > 0) {
    updateRecord(workspace.dir, { salvaged: [...new Set([...record.salvaged, ...settled, ...salvaged])] });
  }
  if (sha || tips.some(({ name }) => name === "refs/stash")) tips = await listTips(git);
  return { head: sha ?? status.head, left, tips };
}

/** A stash with no commit after it is work that was put aside for a moment. An older one may have been given up. */
async function restoreStash(git: Git, head: string | null): Promise<boolean> {
  if ((await git(["rev-parse", "refs/stash^"])).stdout.trim() !== head) return false;
  await git(["stash", "pop", "--quiet"], { accept: [1, 128] });
  return true;
}

async function readHead(git: Git): Promise<string | null> {
  return (await git(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] })).stdout.trim() || null;
}

/** Every branch, newest first, and every stash. */
async function listTips(git: Git): Promise<Tip[]> {
  const list = async (args: string[]): Promise<Tip[]> =>
    splitLines((await git(args)).stdout).map((line) => {
      const [sha = "", name = ""] = line.split(" ");
      return { name, sha };
    });
  const format = "--format=%(objectname) %(refname)";
  const tips = await list(["for-each-ref", "--sort=-committerdate", format, "refs/heads/", "refs/stash"]);
  if (!tips.some(({ name }) => name === "refs/stash")) return tips;
  return [...tips, ...(await list(["stash", "list", "--format=%H %gd"])).slice(1)];
}

/** The work is the job's branch, with whatever the agent did where it ended up. Other commits are kept apart. */
async function gather(
  workspace: Workspace,
  ref: string,
  head: string | null,
  tips: Tip[],
): Promise<{ sha: string; apart: LeftFile[] }> {
  const { mirror, branch, start, base } = workspace;
  const own = tips.find(({ name }) => name === `refs/heads/${branch}`)?.sha ?? head ?? start;
  const others = [...tips, { name: "HEAD", sha: head ?? own }]
    .filter(({ sha }, index, all) => all.findIndex((tip) => tip.sha === sha) === index)
    .filter(({ sha }) => ![own, start, base.sha].includes(sha));
  if (others.length === 0) {
    await (own === start ? keepCommit(mirror, ref, own) : fetchCommits(workspace, [`+${own}:${ref}`]));
    return { sha: own, apart: [] };
  }
  await fetchCommits(workspace, [own, ...others.map(({ sha }) => sha)]);
  const unmerged = async (into: string): Promise<Tip[]> => {
    const contained = async ({ sha }: Tip): Promise<boolean> =>
      (await isAncestor(mirror, sha, into)) || isAncestor(mirror, sha, base.sha);
    const flags = await Promise.all(others.map(contained));
    return others.filter((_, index) => !flags[index]);
  };
  const candidates = await unmerged(own);
  const newestBranch = own === start ? candidates.find(({ name }) => name.startsWith("refs/heads/")) : undefined;
  const elsewhere = candidates.find(({ sha }) => sha === head) ?? newestBranch;
  const sha = elsewhere ? await join(workspace, ref, own, elsewhere.sha) : own;
  const apart: LeftFile[] = [];
  for (const tip of await unmerged(sha)) {
    const kept = `refs/set-aside/${tip.sha}`;
    await keepCommit(mirror, kept, tip.sha);
    apart.push({
      path: tip.name.replace(/^refs\/(heads\/)?/, ""),
      reason: `it is not on the branch, and is kept as ${kept}`,
    });
  }
  await keepCommit(mirror, ref, sha);
  return { sha, apart };
}

/** Both in one commit, or `ours` alone if they conflict. A repeated save finds the commit of the first. */
async function join(
  { mirror, identity, branch }: Workspace,
  ref: string,
  ours: string,
  theirs: string,
): Promise<string> {
  const earlier = await resolveRevision(mirror, ref);
  if (earlier && (await isAncestor(mirror, ours, earlier)) && (await isAncestor(mirror, theirs, earlier)))
    return earlier;
  const related = (await mergeBase(mirror, ours, theirs)) !== null;
  const message = `Merge work from elsewhere into ${branch}`;
  const merge = related ? await mergeCommits(mirror, { ours, theirs, message, identity }) : null;
  return merge?.kind === "merged" ? merge.sha : ours;
}
