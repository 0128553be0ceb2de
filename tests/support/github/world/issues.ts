import { can, requireAuthorOr, requireRole, requireUnlocked } from "./access.ts";
import { mentionedIn } from "./mentions.ts";
import type { CloseReason, Comment, Happening, Issue, Post, Reaction, Repo, User } from "./model.ts";
import { invalid, notFound, Refusal } from "./refusal.ts";
import { createLabel, findLabel } from "./repos.ts";
import { issuesOf, type World } from "./world.ts";

const MAX_COMMENTS = 2500;
const TOO_LONG = { field: "body", message: "body is too long (maximum is 65536 characters)" };

export function checkBodySize(body: string): void {
  if ([...body].length > 65_536) invalid("Issue", TOO_LONG);
}

/** The real limit of a comment is in bytes, whatever the message says. */
export function checkCommentSize(body: string): void {
  if (!body.trim()) invalid("IssueComment", { field: "body", code: "unprocessable", message: "Body cannot be blank" });
  if (Buffer.byteLength(body) > 262_144) invalid("IssueComment", TOO_LONG);
}

function checkTitle(title: string): void {
  if (!title.trim()) invalid("Issue", { code: "missing_field", field: "title" });
  if ([...title].length > 256) {
    invalid("Issue", { field: "title", message: "title is too long (maximum is 256 characters)" });
  }
}

export function record(world: World, issue: Issue, actor: User, happening: Happening): void {
  issue.timeline.push({ ...world.identity("E"), ...happening, actor, createdAt: world.timestamp() });
  if (happening.type !== "CrossReferencedEvent") issue.updatedAt = world.timestamp();
}

export function noteMentions(world: World, source: Issue, actor: User, text: string): void {
  for (const target of mentionedIn(world, source.repo, text)) {
    const known = target.timeline.some((event) => event.type === "CrossReferencedEvent" && event.source === source);
    if (target !== source && !known) record(world, target, actor, { type: "CrossReferencedEvent", source });
  }
}

export function createIssue(
  world: World,
  repo: Repo,
  author: User,
  { title, body, pull = null }: Pick<Issue, "title" | "body"> & Partial<Pick<Issue, "pull">>,
): Issue {
  checkTitle(title);
  checkBodySize(body);
  const issue = world.register<Issue>({
    kind: "issue",
    ...world.newPost(pull ? "PR" : "I", author, body),
    repo,
    number: (repo.issues.at(-1)?.number ?? 0) + 1,
    title,
    state: "open",
    stateReason: null,
    closedAt: null,
    locked: false,
    pin: null,
    labels: [],
    listedLabels: null,
    comments: [],
    timeline: [],
    shownTimeline: null,
    blockedBy: [],
    parent: null,
    subIssues: [],
    duplicateOf: null,
    gone: null,
    pull,
  });
  repo.issues.push(issue);
  noteMentions(world, issue, author, body);
  return issue;
}

export function editBody(world: World, issue: Issue, post: Post, editor: User, body: string): void {
  requireAuthorOr("write", issue.repo, editor, post.author);
  if (body === post.body) return;
  if (post.edits.length === 0) {
    post.edits.push({ ...world.identity("UCE"), editor: post.author, body: post.body, editedAt: post.createdAt });
  }
  post.edits.push({ ...world.identity("UCE"), editor, body, editedAt: world.timestamp() });
  if (post.edits.length > 100) post.edits.splice(1, 1);
  post.body = body;
  post.updatedAt = world.timestamp();
  noteMentions(world, issue, editor, body);
}

export function retitle(world: World, issue: Issue, actor: User, title: string): void {
  requireAuthorOr("write", issue.repo, actor, issue.author);
  checkTitle(title);
  if (title === issue.title) return;
  record(world, issue, actor, { type: "RenamedTitleEvent", previousTitle: issue.title, currentTitle: title });
  issue.title = title;
}

/** Adding a label that is already there leaves no event, so it does not count as applying it again. */
export function addLabels(world: World, issue: Issue, actor: User, names: string[]): void {
  for (const name of names) {
    const label = findLabel(issue.repo, name) ?? createLabel(world, issue.repo, { name });
    if (issue.labels.includes(label)) continue;
    issue.labels.push(label);
    record(world, issue, actor, { type: "LabeledEvent", label });
  }
}

export function removeLabel(world: World, issue: Issue, actor: User, name: string): void {
  const label = findLabel(issue.repo, name);
  if (!label || !issue.labels.includes(label)) notFound("Label does not exist");
  issue.labels = issue.labels.filter((each) => each !== label);
  record(world, issue, actor, { type: "UnlabeledEvent", label });
}

export function setLabels(world: World, issue: Issue, actor: User, names: string[]): void {
  const wanted = names.map((name) => findLabel(issue.repo, name));
  for (const label of issue.labels.filter((each) => !wanted.includes(each)))
    removeLabel(world, issue, actor, label.name);
  addLabels(world, issue, actor, names);
}

type Closing = { reason?: CloseReason | null; closer?: Issue | string; duplicateOf?: Issue };

export function closeIssue(world: World, issue: Issue, actor: User, closing: Closing = {}): void {
  const reason = issue.pull ? null : (closing.reason ?? "completed");
  const { closer = null, duplicateOf = null } = closing;
  if (issue.state === "closed" && (!closing.reason || reason === issue.stateReason)) return;
  Object.assign(issue, { state: "closed", stateReason: reason, closedAt: world.timestamp(), duplicateOf });
  if (issue.pull) Object.assign(issue.pull, { autoMerge: null, queueEntry: null });
  record(world, issue, actor, { type: "ClosedEvent", reason, closer, duplicateOf });
}

export function reopenIssue(world: World, issue: Issue, actor: User): void {
  if (issue.state === "open") return;
  const stateReason = issue.pull ? null : "reopened";
  Object.assign(issue, { state: "open", stateReason, closedAt: null, duplicateOf: null });
  record(world, issue, actor, { type: "ReopenedEvent" });
}

export function addComment(world: World, issue: Issue, author: User, body: string): Comment {
  requireUnlocked(issue, author);
  if (issue.comments.length >= MAX_COMMENTS) {
    throw new Refusal(403, `Commenting is disabled on issues with more than ${MAX_COMMENTS} comments`);
  }
  checkCommentSize(body);
  const comment = world.register<Comment>({ kind: "comment", ...world.newPost("IC", author, body), issue });
  issue.comments.push(comment);
  record(world, issue, author, { type: "IssueComment", comment });
  noteMentions(world, issue, author, body);
  return comment;
}

export function deleteComment(world: World, comment: Comment, actor: User): void {
  const { issue } = comment;
  requireAuthorOr("write", issue.repo, actor, comment.author);
  issue.comments = issue.comments.filter((each) => each !== comment);
  issue.timeline = issue.timeline.filter((event) => event.type !== "IssueComment" || event.comment !== comment);
  world.nodes.delete(comment.nodeId);
}

/** A reaction moves no `updatedAt`. */
export function react(world: World, post: Post, user: User, content: string): { reaction: Reaction; isNew: boolean } {
  const known = post.reactions.find((each) => each.user === user && each.content === content);
  const reaction = known ?? { ...world.identity("REA"), user, content, createdAt: world.timestamp() };
  if (!known) post.reactions.push(reaction);
  return { reaction, isNew: !known };
}

export function pinIssue(world: World, issue: Issue, by: User): void {
  requireRole(issue.repo, by, "write");
  if (issue.pin) return;
  if (issuesOf(issue.repo).filter((each) => each.pin).length >= 3) {
    throw new Refusal(422, "Maximum 3 pinned issues per repository");
  }
  issue.pin = { ...world.identity("PI"), by };
}

export function addBlocker(issue: Issue, blocker: Issue, actor: User): void {
  requireRole(issue.repo, actor, "triage");
  if (issue.pull || blocker.pull || blocker === issue || issue.blockedBy.includes(blocker)) {
    invalid("IssueDependency", { code: "invalid", field: "issue_id" });
  }
  issue.blockedBy.push(blocker);
}

const [MOST_SUB_ISSUES, MOST_LEVELS] = [100, 8];

/** Throws unless `parent` can take another sub-issue from `repo`. */
export function checkParent(parent: Issue, repo: Repo, actor: User): void {
  for (const each of [parent.repo, repo]) requireRole(each, actor, "triage");
  const isFull = parent.subIssues.length >= MOST_SUB_ISSUES || lineOf(parent).length >= MOST_LEVELS;
  if (parent.pull || parent.repo.owner !== repo.owner || isFull)
    invalid("Issue", { code: "invalid", field: "sub_issue_id" });
}

/** It moves neither issue's `updatedAt`. */
export function addSubIssue(parent: Issue, child: Issue, actor: User, replacesParent = false): void {
  checkParent(parent, child.repo, actor);
  if (child.pull || lineOf(parent).includes(child) || (child.parent && !replacesParent))
    invalid("Issue", { code: "invalid", field: "sub_issue_id" });
  removeSubIssue(child);
  child.parent = parent;
  parent.subIssues.push(child);
}

export function removeSubIssue(child: Issue): void {
  if (child.parent) child.parent.subIssues = child.parent.subIssues.filter((each) => each !== child);
  child.parent = null;
}

const lineOf = (issue: Issue | null): Issue[] => (issue ? [issue, ...lineOf(issue.parent)] : []);

export function visibleTo(user: User | undefined, issues: Issue[]): Issue[] {
  return issues.filter((issue) => !issue.gone && can(issue.repo, user, "read"));
}

export function transferIssue(world: World, issue: Issue, repo: Repo): Issue {
  const number = (repo.issues.at(-1)?.number ?? 0) + 1;
  const labels = issue.labels.flatMap((label) => findLabel(repo, label.name) ?? []);
  const moved = world.register<Issue>({ ...issue, ...world.identity("I"), repo, number, labels, pin: null });
  for (const comment of moved.comments) comment.issue = moved;
  repo.issues.push(moved);
  issue.gone = { kind: "transferred", to: moved };
  return moved;
}
