// What the owner's answer to a plan or a split calls for.

import { PARENT_LABEL } from "../config/config.ts";
import type { Issue } from "../github/issues.ts";
import type { Comment } from "../github/shapes.ts";
import type { Reason } from "../model/hold.ts";
import { hasLabel } from "../model/labels.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { displayLogin, isAdmitted, isBot, isTrustedPerson, lastLabelled, visibleOf } from "../model/trust.ts";
import { isOwnLogin } from "../model/viewer.ts";
import { parkingPost } from "../posts/post.ts";
import { parseParts } from "../posts/proposal.ts";
import { splitOf } from "./plan-parent.ts";
import { listReplies } from "./plan-replies.ts";

type Implement = Extract<Work, { kind: "implement" }>;

const YES =
  /^(yes|y|yep|yeah|ok|okay|sure|go|go ahead|do it|lgtm|sounds good|\+1|:\+1:|👍\p{Emoji_Modifier}?)(,? (please|thanks))?[\s.!]*$/iu;

/** `work` as it is, unless a proposal has been accepted. An answer that does not accept it goes back to the agent. */
export function planAcceptance(work: Implement, repo: RepoSnapshot): Work | Reason {
  const { issue, trigger } = work;
  const parking = parkingPost(issue, repo.viewer);
  if (!parking?.key.proposal || work.release === null) return work;
  const { post, key } = parking;
  // This split was filed already, so `ready` now asks ralph to build what is left.
  if (splitOf(issue, repo)?.proposal === post.id) return { ...work, accepts: false };
  const isSettled =
    hasBegunFiling(issue, post, repo) || isAccepted(work, post, listReplies(issue, parking, repo), repo);
  if (!isSettled) return { ...work, accepts: false };
  if (!isAdmitted(post, repo.trust)) return tamperedHold(post);
  if (key.proposal === "plan") return { ...work, accepts: "plan" };
  const parts = parseParts(post.body);
  return parts.length > 0 ? { kind: "split", issue, trigger, proposal: post.id, parts } : { ...work, accepts: false };
}

/** A split that a crash left half filed is finished, whatever the owner has replied since. */
function hasBegunFiling(issue: Issue, proposal: Comment, { viewer, trust }: RepoSnapshot): boolean {
  if (issue.subIssues.length === 0 || !isAdmitted(proposal, trust)) return false;
  const event = hasLabel(issue, PARENT_LABEL) ? issue.events[lastLabelled(issue, PARENT_LABEL)] : undefined;
  return event !== undefined && event.at >= proposal.createdAt && isOwnLogin(event.actor, viewer);
}

function isAccepted(
  work: Implement,
  post: Comment,
  replies: readonly Comment[],
  { trust, thumbs }: RepoSnapshot,
): boolean {
  const { issue, trigger, release } = work;
  const fromPeople = replies.filter(({ author }) => !isBot(author));
  // A "yes" from before the proposal was not said of it.
  const isYes = (reply: Comment): boolean => isAfter(issue, reply, post) && YES.test(visibleOf(reply).trim());
  if (!fromPeople.every(isYes)) return false;
  const hasThumbsUp = (thumbs.get(post.id) ?? []).some((login) => isTrustedPerson(login, trust));
  if (release !== "ready") return fromPeople.length > 0 || hasThumbsUp;
  const ready = issue.events.find(({ id }) => id === trigger);
  return ready !== undefined && ready.at >= post.createdAt && isTrustedPerson(ready.actor, trust);
}

function isAfter({ comments }: Issue, later: Comment, earlier: Comment): boolean {
  return comments.indexOf(later) > comments.indexOf(earlier);
}

function tamperedHold({ isMinimized, editor }: Comment): Reason {
  const what = isMinimized
    ? "The proposal is hidden"
    : `${displayLogin(editor)}, who has no write access, edited the proposal`;
  return {
    reason: "untrusted-edit",
    detail: `${what}, so it cannot be accepted. Reply with what you want, and ralph proposes again.`,
  };
}
