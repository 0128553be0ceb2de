import { requireAuthorOr } from "../world/access.ts";
import { addComment, checkCommentSize, deleteComment, editBody, react } from "../world/issues.ts";
import type { Comment, Post, ReviewComment } from "../world/model.ts";
import { invalid } from "../world/refusal.ts";
import { createReview, type InlineComment, removeReviewComment, reply, reviewCommentsFor } from "../world/reviews.ts";
import { issuesOf, pullsOf } from "../world/world.ts";
import { type Answer, type Call, created, noContent, ok, route } from "./call.ts";

function commentOf(call: Call): Comment {
  const comments = issuesOf(call.repo).flatMap((issue) => issue.comments);
  return call.pick(comments, "comment_id");
}

function reviewCommentOf(call: Call): ReviewComment {
  const comments = pullsOf(call.repo).flatMap((issue) => reviewCommentsFor(call.viewer?.user, issue));
  return call.pick(comments, "comment_id");
}

function updatedSince<T extends Post>(call: Call, posts: T[]): T[] {
  const since = call.query("since");
  return posts.filter(({ updatedAt }) => !since || Date.parse(updatedAt) >= Date.parse(since));
}

function edit<T extends Comment | ReviewComment>({ world, user, body }: Call<{ body: string }>, comment: T): T {
  checkCommentSize(body.body);
  editBody(world, comment.issue, comment, user, body.body);
  return comment;
}

function replyTo(call: Call<{ body: string }>, id: number | string): Answer {
  const first = reviewCommentsFor(call.user, call.pull).find((each) => each.id === Number(id) && !each.replyTo);
  if (!first) invalid("PullRequestReviewComment", { code: "invalid", field: "in_reply_to" });
  return created(call.show.reviewComment(reply(call.world, first.thread, call.user, call.body.body)));
}

function addReaction({ world, user, body, show }: Call<{ content: string }>, post: Post): Answer {
  const { reaction, isNew } = react(world, post, user, body.content);
  return { status: isNew ? 201 : 200, body: show.reaction(reaction) };
}

function listReactions(call: Call, post: Post): Answer {
  const content = call.query("content");
  const reactions = post.reactions.filter((each) => !content || each.content === content);
  return call.page(reactions, call.show.reaction);
}

export const commentRoutes = [
  route("GET /repos/{owner}/{repo}/issues/{issue_number}/comments", (call) =>
    call.page(updatedSince(call, call.issue.comments), call.show.comment),
  ),
  route("POST /repos/{owner}/{repo}/issues/{issue_number}/comments", ({ world, issue, user, body, show }) =>
    created(show.comment(addComment(world, issue, user, body.body))),
  ),
  route("GET /repos/{owner}/{repo}/issues/comments/{comment_id}", (call) => ok(call.show.comment(commentOf(call)))),
  route("PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}", (call) =>
    ok(call.show.comment(edit(call, commentOf(call)))),
  ),
  route("DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}", (call) => {
    deleteComment(call.world, commentOf(call), call.user);
    return noContent;
  }),

  route("GET /repos/{owner}/{repo}/pulls/{pull_number}/comments", (call) =>
    call.page(updatedSince(call, reviewCommentsFor(call.viewer?.user, call.pull)), call.show.reviewComment),
  ),
  route("POST /repos/{owner}/{repo}/pulls/{pull_number}/comments", (call) => {
    const { world, pull: issue, user, body } = call;
    if (body.in_reply_to) return replyTo(call, body.in_reply_to);
    createReview(world, issue, user, {
      event: "COMMENT",
      commit_id: body.commit_id,
      comments: [body as InlineComment],
    });
    return created(call.show.reviewComment(issue.pull.reviewComments.at(-1) as ReviewComment));
  }),
  route("POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies", (call) =>
    replyTo(call, reviewCommentOf(call).id),
  ),
  route("GET /repos/{owner}/{repo}/pulls/comments/{comment_id}", (call) =>
    ok(call.show.reviewComment(reviewCommentOf(call))),
  ),
  route("PATCH /repos/{owner}/{repo}/pulls/comments/{comment_id}", (call) =>
    ok(call.show.reviewComment(edit(call, reviewCommentOf(call)))),
  ),
  route("DELETE /repos/{owner}/{repo}/pulls/comments/{comment_id}", (call) => {
    const comment = reviewCommentOf(call);
    requireAuthorOr("write", call.repo, call.user, comment.author);
    removeReviewComment(call.world, comment);
    return noContent;
  }),

  route("GET /repos/{owner}/{repo}/issues/{issue_number}/reactions", (call) => listReactions(call, call.issue)),
  route("POST /repos/{owner}/{repo}/issues/{issue_number}/reactions", (call) => addReaction(call, call.issue)),
  route("GET /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions", (call) =>
    listReactions(call, commentOf(call)),
  ),
  route("POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions", (call) =>
    addReaction(call, commentOf(call)),
  ),
  route("GET /repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions", (call) =>
    listReactions(call, reviewCommentOf(call)),
  ),
  route("POST /repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions", (call) =>
    addReaction(call, reviewCommentOf(call)),
  ),
];
