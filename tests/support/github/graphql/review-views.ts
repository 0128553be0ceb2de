import type { Pull, Review, ReviewComment, Thread } from "../world/model.ts";
import { currentPlace, reviewCommentsFor } from "../world/reviews.ts";
import { commitView } from "./git-views.ts";
import { actorView, postFields } from "./post-views.ts";
import type { Sight, View } from "./resolve.ts";

/** `pullView` is passed in because pull requests and their reviews refer to each other. */
export function reviewViews(sight: Sight, pullView: (issue: Pull) => View) {
  const commentsOn = (issue: Pull) => reviewCommentsFor(sight.caller.user, issue);

  function common(post: Review | ReviewComment, anchor: string): View {
    return {
      ...postFields(sight, post.issue.repo, post),
      url: `${sight.world.issueUrl(post.issue)}#${anchor}${post.id}`,
      isCopilotCodeReview: post.author.login === "copilot-pull-request-reviewer[bot]",
      pullRequest: () => pullView(post.issue),
    };
  }

  function place(item: Thread): View {
    return {
      path: item.path,
      line: () => currentPlace(item).line,
      startLine: () => currentPlace(item).startLine,
      originalLine: item.line,
      originalStartLine: item.startLine,
      subjectType: item.line === null ? "FILE" : "LINE",
    };
  }

  function review(item: Review): View {
    return {
      __typename: "PullRequestReview",
      ...common(item, "pullrequestreview-"),
      state: item.state,
      submittedAt: item.submittedAt,
      publishedAt: item.submittedAt,
      commit: () => commitView(sight, item.issue.repo, item.sha),
      comments: () =>
        commentsOn(item.issue)
          .filter((each) => each.review === item)
          .map(comment),
    };
  }

  function comment(item: ReviewComment): View {
    const { issue, thread } = item;
    return {
      __typename: "PullRequestReviewComment",
      ...common(item, "discussion_r"),
      ...place(thread),
      diffHunk: thread.diffHunk,
      outdated: () => currentPlace(thread).outdated,
      state: item.review.state === "PENDING" ? "PENDING" : "SUBMITTED",
      draftedAt: item.createdAt,
      publishedAt: item.review.submittedAt,
      commit: () => commitView(sight, issue.repo, currentPlace(thread).outdated ? thread.sha : issue.pull.headSha),
      originalCommit: () => commitView(sight, issue.repo, thread.sha),
      pullRequestReview: () => review(item.review),
      replyTo: () => item.replyTo && comment(item.replyTo),
    };
  }

  function thread(item: Thread): View {
    return {
      __typename: "PullRequestReviewThread",
      id: item.nodeId,
      ...place(item),
      diffSide: item.side,
      startDiffSide: item.startLine === null ? null : item.side,
      isResolved: item.resolvedBy !== null,
      isCollapsed: item.resolvedBy !== null,
      resolvedBy: () => actorView(sight, item.resolvedBy),
      isOutdated: () => currentPlace(item).outdated,
      pullRequest: () => pullView(item.issue),
      comments: () =>
        commentsOn(item.issue)
          .filter((each) => each.thread === item)
          .map(comment),
    };
  }

  const threadsOn = (issue: Pull): View[] => [...new Set(commentsOn(issue).map((each) => each.thread))].map(thread);
  return { review, comment, thread, threadsOn };
}
