import type { PullEvent } from "../../github/pull-activity.ts";
import type { Login } from "../../github/shapes.ts";
import { HEADER } from "../../posts/post.ts";

/** Something that an account did by hand on a pull request. */
export interface Action {
  login: Login;
  at: number;
}

/** A merge also closes the pull request and takes it off the merge queue. Those events come this close to it, in any order. */
const MERGE_EFFECTS_MS = 10_000;

/**
 * The events of one pull request, less those that ralph or GitHub caused under a person's login. Pushes, labels and
 * reactions are never actions, since ralph's cannot be told from the owner's.
 */
export function planActions(events: readonly PullEvent[]): Action[] {
  const mergedAt = events.find(({ kind }) => kind === "merged")?.at ?? Number.POSITIVE_INFINITY;
  const actions: Action[] = [];
  let isLeftToGitHub = false;
  for (const event of events) {
    const { login, at } = event;
    const isEffectOfMerge = at >= mergedAt - MERGE_EFFECTS_MS;
    switch (event.kind) {
      case "commented":
      case "reviewed":
        actions.push(...writingTimes(event).map((time) => ({ login, at: time })));
        break;
      case "merge-requested":
      case "merged":
        // GitHub enqueues and merges in the name of whoever asked it to, maybe hours later.
        if (!isLeftToGitHub) actions.push({ login, at });
        isLeftToGitHub = true;
        break;
      case "merge-cancelled":
        if (!isEffectOfMerge) isLeftToGitHub = false;
        break;
      case "closed":
      case "reopened":
        if (isEffectOfMerge) break;
        actions.push({ login, at });
        isLeftToGitHub = false;
        break;
      case "force-pushed":
        break;
    }
  }
  return actions;
}

/** When a comment, or a review and its inline comments, was written. None if ralph wrote it. */
function writingTimes(post: Extract<PullEvent, { body: string }>): number[] {
  // GitHub wraps each of ralph's replies in a thread in a review with no text.
  const parts = [...(post.kind === "reviewed" ? post.comments : []), post];
  return parts.some(({ body }) => body.startsWith(HEADER)) ? [] : parts.map(({ at }) => at);
}
