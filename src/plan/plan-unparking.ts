import { sameName } from "../config/repo-name.ts";
import { roundsOf } from "../model/feedback.ts";
import { lastChange } from "../model/labels.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { isOwnLogin } from "../model/viewer.ts";
import { parseFacts } from "../posts/facts.ts";
import { parkingPost, parseKey } from "../posts/post.ts";
import { hasChangedLowers } from "./plan-lowers.ts";

/**
 * Whether ralph gave the pull request `needs-attention` for red CI, a conflict, removed commits or a closed pull request
 * below it, and that cause has gone. The caller has checked that no feedback is unanswered, and that the last two do not hold.
 */
export function hasOutlivedItsLabel(pull: PullView, repo: RepoSnapshot): boolean {
  const key = parkingPost(pull, repo.viewer)?.key;
  if (key?.parks !== "needs_attention" || !isOwnLabel(pull, repo)) return false;
  // What keeps ralph's own draft from being merged is `verify`.
  if (pull.mergeable !== "MERGEABLE" || (pull.isDraft && parseFacts(pull.body)?.drafted)) return false;
  const rounds = new Set(key.settles);
  if (roundsOf("ci", rounds).length > 0) return pull.ci.kind === "passed";
  if (roundsOf("removed", rounds).length + roundsOf("closed", rounds).length > 0) return true;
  if (hasChangedLowers(pull, repo)) return false;
  const wasMerge = (["conflict", "merge", "unmerged"] as const).some((kind) => roundsOf(kind, rounds).length > 0);
  // The base is also merged in when it has mended a red check, so CI must not be red either.
  return wasMerge && ["passed", "running", "not-started-yet", "none"].includes(pull.ci.kind);
}

/** ralph may share the owner's login. Its own label is the first change to that label after a post that calls for it. */
function isOwnLabel(pull: PullView, { viewer, labels }: RepoSnapshot): boolean {
  const applied = lastChange(pull, labels.needs_attention);
  if (applied?.kind !== "labeled" || !isOwnLogin(applied.actor, viewer)) return false;
  const before = pull.events.findLast((it) => it !== applied && sameName(it.label ?? "", labels.needs_attention));
  return pull.comments.some(
    (post) =>
      post.createdAt <= applied.at &&
      post.createdAt > (before?.at ?? 0) &&
      parseKey(post, viewer)?.parks === "needs_attention",
  );
}
