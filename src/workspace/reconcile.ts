import type { Identity } from "../git/installation.ts";
import { isAncestor, joinMessages, listCommits, mergeBase, resolveRevision } from "./history.ts";
import { type Conflict, commitTree, mergeCommits, mergeTrees } from "./merge.ts";
import type { Mirror } from "./mirror.ts";
import { CATCH_UP_MESSAGE, TAKE_BACK_MESSAGE } from "./plan-message.ts";

type Reconciled =
  | { kind: "ready"; sha: string }
  /** After a force-push (`forcePushed`), merging `remote` into our work would bring back what the owner removed. */
  | (Conflict & { forcePushed: boolean });

interface Tips {
  ours: string;
  /** The remote tip that our work started from. */
  builtOn: string | null;
  /** The remote tip now. */
  remote: string | null;
  base: string;
  identity: Identity;
}

type PushedTips = Tips & { builtOn: string; remote: string };

/** Turns our work into a commit that descends from the remote tip, and so can be pushed without force. */
export async function reconcile(mirror: Mirror, tips: Tips): Promise<Reconciled> {
  const { ours, builtOn, remote, identity } = tips;
  if (remote === null || remote === ours) return { kind: "ready", sha: ours };
  if (builtOn !== null) {
    const forcePushed = !(await isAncestor(mirror, builtOn, remote));
    if (forcePushed || !(await isAncestor(mirror, builtOn, ours))) {
      const result = await replay(mirror, { ...tips, builtOn, remote });
      return result.kind === "conflict" ? { ...result, forcePushed } : result;
    }
  }
  const message = CATCH_UP_MESSAGE;
  const merge = await mergeCommits(mirror, { ours, theirs: remote, message, identity });
  return merge.kind === "merged" ? { kind: "ready", sha: merge.sha } : { ...merge, forcePushed: false };
}

/** One side rewrote pushed history. What we changed since `builtOn` becomes one commit on the remote tip. */
async function replay(mirror: Mirror, tips: PushedTips): Promise<{ kind: "ready"; sha: string } | Conflict> {
  const { ours, builtOn, remote, base, identity } = tips;
  const ourBase = await mergeBase(mirror, ours, base);
  const bringsBase =
    ourBase !== null && !(await isAncestor(mirror, ourBase, builtOn)) && !(await isAncestor(mirror, ourBase, remote));
  const target = bringsBase ? await withEarlierBase(mirror, tips) : { kind: "merged" as const, sha: remote };
  if (target.kind === "conflict") return target;

  const merge = await mergeTrees(mirror, await graft(mirror, target.sha, tips), await graft(mirror, ours, tips));
  if (merge.kind === "conflict") return merge;
  const addsNothing = !bringsBase && merge.tree === (await resolveRevision(mirror, `${remote}^{tree}`));
  if (addsNothing) return { kind: "ready", sha: remote };
  const parents = bringsBase ? [remote, ourBase] : [remote];
  const message = await replayMessage(mirror, tips);
  return { kind: "ready", sha: await commitTree(mirror, { tree: merge.tree, parents, message, identity }) };
}

/** A commit that names a newer base as its parent must hold all of it, also a part that the force-push dropped. */
async function withEarlierBase(mirror: Mirror, tips: PushedTips): ReturnType<typeof mergeCommits> {
  const theirs = (await mergeBase(mirror, tips.builtOn, tips.base)) ?? tips.remote;
  return mergeCommits(mirror, { ours: tips.remote, theirs, message: "Merge the base", identity: tips.identity });
}

/** A throwaway child of `builtOn` with the tree of `sha`: before 2.40, merge-tree cannot be told its merge base. */
async function graft(mirror: Mirror, sha: string, { builtOn, base, identity }: PushedTips): Promise<string> {
  const itsBase = await mergeBase(mirror, sha, base);
  return commitTree(mirror, {
    tree: sha,
    parents: itsBase ? [builtOn, itsBase] : [builtOn],
    message: "Graft",
    identity,
  });
}

async function replayMessage(mirror: Mirror, { ours, builtOn, remote, base }: PushedTips): Promise<string> {
  const commits = await listCommits(mirror, { head: ours, not: [builtOn, remote, base] });
  return joinMessages(commits) || TAKE_BACK_MESSAGE;
}
