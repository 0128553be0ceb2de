import { requireAuthorOr, requireRole, requireUnarchived } from "../world/access.ts";
import { addBlocker, addComment, closeIssue, pinIssue, react, record } from "../world/issues.ts";
import type { CloseReason, Issue, MergeMethod, Node, Pull } from "../world/model.ts";
import { disarmAutoMerge, leaveMergeQueue, requireDrafts, requireOpen } from "../world/pulls.ts";
import { mergePull } from "../world/refs.ts";
import { Refusal } from "../world/refusal.ts";
import { addReviewComment, pendingReview, reply } from "../world/reviews.ts";
import { isPull } from "../world/world.ts";
import { REACTIONS, reactionView } from "./post-views.ts";
import type { Sight, View } from "./resolve.ts";
import { findNode, missingNode, viewOf } from "./views.ts";

type Input = Record<string, string | undefined>;
type Mutations = Record<string, (input: Input) => View>;
type Writable = Exclude<Node["kind"], "user" | "repo" | "label">;

const ARMING_EVENTS = {
  merge: "AutoMergeEnabledEvent",
  squash: "AutoSquashEnabledEvent",
  rebase: "AutoRebaseEnabledEvent",
} as const;

export function mutationRoot(sight: Sight): View {
  const all = Object.entries({ ...issueMutations(sight), ...pullMutations(sight) });
  return Object.fromEntries(
    all.map(([name, run]) => [
      name,
      ({ input }: { input: Input }) => ({ clientMutationId: input.clientMutationId, ...run(input) }),
    ]),
  );
}

function target<K extends Writable>(sight: Sight, id: string | undefined, ...kinds: K[]): Extract<Node, { kind: K }> {
  const node = findNode(sight, id ?? "") as Extract<Node, { kind: Writable }> | undefined;
  if (!node || !kinds.includes(node.kind as K)) missingNode(id ?? "");
  requireUnarchived(node.kind === "issue" ? node.repo : node.issue.repo);
  return node as Extract<Node, { kind: K }>;
}

function issueMutations(sight: Sight): Mutations {
  const { world } = sight;
  const { user } = sight.caller;
  const issueOf = (id = ""): Issue => {
    const issue = target(sight, id, "issue");
    return issue.pull ? missingNode(id) : issue;
  };
  return {
    pinIssue({ issueId }) {
      pinIssue(world, issueOf(issueId), user);
      return { issue: viewOf(sight, issueOf(issueId)) };
    },
    unpinIssue({ issueId }) {
      const issue = issueOf(issueId);
      requireRole(issue.repo, user, "write");
      issue.pin = null;
      return { issue: viewOf(sight, issue) };
    },
    closeIssue({ issueId, stateReason, duplicateIssueId }) {
      const issue = issueOf(issueId);
      requireAuthorOr("triage", issue.repo, user, issue.author);
      const duplicateOf = duplicateIssueId ? issueOf(duplicateIssueId) : undefined;
      closeIssue(world, issue, user, { reason: stateReason?.toLowerCase() as CloseReason, duplicateOf });
      return { issue: viewOf(sight, issue) };
    },
    addBlockedBy({ issueId, blockingIssueId }) {
      addBlocker(issueOf(issueId), issueOf(blockingIssueId), user);
      return { issue: viewOf(sight, issueOf(issueId)), blockingIssue: viewOf(sight, issueOf(blockingIssueId)) };
    },
    addComment({ subjectId, body = "" }) {
      const issue = target(sight, subjectId, "issue");
      return {
        commentEdge: { node: viewOf(sight, addComment(world, issue, user, body)) },
        subject: viewOf(sight, issue),
      };
    },
    addReaction({ subjectId, content = "" }) {
      const post = target(sight, subjectId, "issue", "comment", "review", "review-comment");
      const { reaction } = react(world, post, user, REACTIONS[content] as string);
      return { reaction: reactionView(sight, reaction), subject: viewOf(sight, post) };
    },
    minimizeComment({ subjectId, classifier = "" }) {
      const comment = target(sight, subjectId, "comment", "review", "review-comment");
      requireAuthorOr("write", comment.issue.repo, user, comment.author);
      comment.minimizedReason = classifier.toLowerCase().replace("_", "-");
      return { minimizedComment: viewOf(sight, comment) };
    },
  };
}

function pullMutations(sight: Sight): Mutations {
  const { world, caller } = sight;
  const { user } = caller;
  const onPull = (change: (issue: Pull, input: Input) => void) => (input: Input) => {
    const issue = target(sight, input.pullRequestId, "issue");
    if (!isPull(issue)) missingNode(issue.nodeId);
    requireAuthorOr("write", issue.repo, user, issue.author);
    requireOpen(issue);
    change(issue, input);
    return { pullRequest: viewOf(sight, issue) };
  };
  const setDraft = (draft: boolean) =>
    onPull((issue) => {
      if (draft) requireDrafts(issue.repo);
      if (issue.pull.draft === draft) return;
      issue.pull.draft = draft;
      disarmAutoMerge(world, issue, user);
      record(world, issue, user, { type: draft ? "ConvertToDraftEvent" : "ReadyForReviewEvent" });
    });
  const setResolved = (resolved: boolean) => (input: Input) => {
    const thread = target(sight, input.threadId, "thread");
    requireAuthorOr("write", thread.issue.repo, user, thread.issue.author);
    thread.resolvedBy = resolved ? user : null;
    return { thread: viewOf(sight, thread) };
  };
  const methodOf = ({ mergeMethod = "MERGE" }: Input) => mergeMethod.toLowerCase() as MergeMethod;
  return {
    markPullRequestReadyForReview: setDraft(false),
    convertPullRequestToDraft: setDraft(true),
    resolveReviewThread: setResolved(true),
    unresolveReviewThread: setResolved(false),
    enablePullRequestAutoMerge: onPull((issue, input) => {
      const { repo, pull } = issue;
      requireRole(repo, user, "write");
      if (pull.draft) throw new Refusal(422, "Pull request is a draft");
      pull.autoMerge = { by: caller, at: world.timestamp(), method: methodOf(input) };
      record(world, issue, user, { type: ARMING_EVENTS[methodOf(input)] });
    }),
    disablePullRequestAutoMerge: onPull((issue) => disarmAutoMerge(world, issue, user)),
    enqueuePullRequest: onPull((issue) => {
      const { repo, pull } = issue;
      requireRole(repo, user, "write");
      if (pull.draft) throw new Refusal(422, "Pull request is a draft");
      if (!pull.queueEntry) record(world, issue, user, { type: "AddedToMergeQueueEvent" });
      pull.queueEntry ??= { ...world.identity("MQE"), at: world.timestamp() };
    }),
    dequeuePullRequest: ({ id }) => onPull((issue) => leaveMergeQueue(world, issue, user))({ pullRequestId: id }),
    mergePullRequest: onPull((issue, input) => {
      const wording = { title: input.commitHeadline, message: input.commitBody };
      mergePull(world, issue, caller, { method: methodOf(input), expectedHead: input.expectedHeadOid, ...wording });
    }),
    // Where REST refuses, this silently joins the caller's unsent draft.
    addPullRequestReviewThreadReply({ pullRequestReviewThreadId, body = "" }) {
      const thread = target(sight, pullRequestReviewThreadId, "thread");
      const draft = pendingReview(thread.issue, user);
      return {
        comment: viewOf(sight, draft ? addReviewComment(world, draft, thread, body) : reply(world, thread, user, body)),
      };
    },
  };
}
