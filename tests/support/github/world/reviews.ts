import { requireUnlocked } from "./access.ts";
import { followLine } from "./history.ts";
import { checkCommentSize, noteMentions, record } from "./issues.ts";
import type { Pull, Review, ReviewComment, Thread, User } from "./model.ts";
import { pullFiles } from "./pulls.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { World } from "./world.ts";

export type InlineComment = {
  path: string;
  body: string;
  line?: number;
  position?: number;
  start_line?: number;
  side?: "LEFT" | "RIGHT";
  subject_type?: "line" | "file";
};
export type ReviewEvent = keyof typeof STATES;

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

function unprocessable(message: string): never {
  throw new Refusal(422, "Unprocessable Entity", [message]);
}

/** An unsent draft is seen by its author, and so by any program that holds the author's token. */
export function canSee(user: User | undefined, review: Review): boolean {
  return review.state !== "PENDING" || review.author === user;
}

export function reviewsFor(user: User | undefined, issue: Pull): Review[] {
  return issue.pull.reviews.filter((review) => canSee(user, review));
}

export function reviewCommentsFor(user: User | undefined, issue: Pull): ReviewComment[] {
  return issue.pull.reviewComments.filter(({ review }) => canSee(user, review));
}

export function pendingReview(issue: Pull, user: User): Review | undefined {
  return issue.pull.reviews.find((review) => review.state === "PENDING" && review.author === user);
}

type NewReview = { body?: string; event?: ReviewEvent; commit_id?: string; comments?: InlineComment[] };

export function createReview(world: World, issue: Pull, author: User, options: NewReview): Review {
  const { body = "", event, commit_id: sha = issue.pull.headSha, comments = [] } = options;
  if (event) checkEvent(issue, author, event, body !== "" || comments.length > 0);
  for (const comment of comments) checkCommentSize(comment.body);
  const threads = comments.map((comment) => ({ thread: placeThread(world, issue, sha, comment), body: comment.body }));
  const review = startReview(world, issue, author, body, sha);
  for (const each of threads) addReviewComment(world, review, world.register(each.thread), each.body);
  if (event) submitReview(world, review, event);
  return review;
}

function startReview(world: World, issue: Pull, author: User, body: string, sha: string): Review {
  requireUnlocked(issue, author);
  if (pendingReview(issue, author)) {
    const message = "user_id can only have one pending review per pull request";
    invalid("PullRequestReview", { field: "user_id", message });
  }
  const post = world.newPost("PRR", author, body);
  const review = world.register<Review>({ kind: "review", ...post, issue, state: "PENDING", sha, submittedAt: null });
  issue.pull.reviews.push(review);
  return review;
}

function checkEvent(issue: Pull, author: User, event: ReviewEvent, saysSomething: boolean): void {
  if (author === issue.author && event === "APPROVE") unprocessable("Review Can not approve your own pull request");
  if (author === issue.author && event === "REQUEST_CHANGES") {
    unprocessable("Review Can not request changes on your own pull request");
  }
  if (event !== "APPROVE" && !saysSomething) unprocessable("Review body can't be blank");
}

/** Its comments keep the time at which they were drafted. */
export function submitReview(world: World, review: Review, event: ReviewEvent, body = review.body): void {
  const { issue, author } = review;
  if (review.state !== "PENDING") unprocessable("Can not submit a non-pending pull request review");
  const comments = issue.pull.reviewComments.filter((comment) => comment.review === review);
  checkEvent(issue, author, event, body !== "" || comments.length > 0);
  Object.assign(review, { body, state: STATES[event], submittedAt: world.timestamp(), updatedAt: world.timestamp() });
  record(world, issue, author, { type: "PullRequestReview", review });
  for (const post of [review, ...comments]) noteMentions(world, issue, author, post.body);
}

export function deleteDraft(world: World, review: Review): void {
  if (review.state !== "PENDING") unprocessable("Can not delete a non-pending pull request review");
  const { pull } = review.issue;
  pull.reviews = pull.reviews.filter((each) => each !== review);
  for (const comment of pull.reviewComments.filter((each) => each.review === review))
    removeReviewComment(world, comment);
  world.nodes.delete(review.nodeId);
}

export function removeReviewComment(world: World, comment: ReviewComment): void {
  const { pull } = comment.issue;
  pull.reviewComments = pull.reviewComments.filter((each) => each !== comment);
  const [first = null, ...replies] = pull.reviewComments.filter((each) => each.thread === comment.thread);
  if (first) first.replyTo = null;
  for (const each of replies) each.replyTo = first;
  world.nodes.delete(comment.nodeId);
}

export function addReviewComment(world: World, review: Review, thread: Thread, body: string): ReviewComment {
  const { issue } = review;
  const replyTo = issue.pull.reviewComments.find((each) => each.thread === thread) ?? null;
  const post = world.newPost("PRRC", review.author, body);
  const comment = world.register<ReviewComment>({ kind: "review-comment", ...post, issue, review, thread, replyTo });
  issue.pull.reviewComments.push(comment);
  return comment;
}

/** Each reply comes in an empty review of its own. */
export function reply(world: World, thread: Thread, author: User, body: string): ReviewComment {
  checkCommentSize(body);
  const review = startReview(world, thread.issue, author, "", thread.issue.pull.headSha);
  const comment = addReviewComment(world, review, thread, body);
  submitReview(world, review, "COMMENT");
  return comment;
}

function placeThread(world: World, issue: Pull, sha: string, comment: InlineComment): Thread {
  const { path, side = "RIGHT", start_line: startLine = null } = comment;
  const file = pullFiles(issue, sha).find((each) => each.path === path) ?? unprocessable("Path could not be resolved");
  const place =
    comment.subject_type === "file"
      ? { line: null, position: 1, diffHunk: "" }
      : (findInPatch(file.patch, side, comment) ?? unprocessable("Line could not be resolved"));
  return { kind: "thread", ...world.identity("PRRT"), issue, path, sha, side, startLine, ...place, resolvedBy: null };
}

/** The hunk runs from its header down to the line commented on. */
function findInPatch(
  patch: string,
  side: Thread["side"],
  wanted: InlineComment,
): Pick<Thread, "line" | "position" | "diffHunk"> | undefined {
  const rows = patch.split("\n");
  let start = 0;
  let line = 0;
  for (const [position, row] of rows.entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
    if (header) [start, line] = [position, Number(header[side === "LEFT" ? 1 : 2]) - 1];
    if (!row.startsWith(" ") && !row.startsWith(side === "LEFT" ? "-" : "+")) continue;
    line++;
    if (wanted.line === undefined ? position === wanted.position : line === wanted.line) {
      return { line, position, diffHunk: rows.slice(start, position + 1).join("\n") };
    }
  }
  return undefined;
}

export function currentPlace(thread: Thread): { line: number | null; startLine: number | null; outdated: boolean } {
  const { issue, path, sha } = thread;
  const follow = (line: number | null) =>
    line === null || thread.side === "LEFT" ? line : followLine(issue.repo, path, line, sha, issue.pull.headSha);
  const line = follow(thread.line);
  return { line, startLine: follow(thread.startLine), outdated: line === null && thread.line !== null };
}
