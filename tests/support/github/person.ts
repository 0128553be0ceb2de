// What someone does on GitHub, in words that read well in a story. A repository is its `owner/name`.
import { type PersonApi, personApi } from "./person-api.ts";
import { gitDeeds } from "./person-git.ts";
import {
  type CommentRef,
  commentPath,
  issuePath,
  personReads,
  pullPath,
  seenComment,
  seenIssue,
  seenPull,
} from "./person-reads.ts";
import type { Schemas } from "./rest/repo-shapes.ts";
import type { IssueRef, StandIn } from "./standin.ts";
import type { Files } from "./world/bare-repo.ts";
import type { Role, Status } from "./world/model.ts";
import { commitFirstFiles } from "./world/refs.ts";
import type { InlineComment, ReviewEvent } from "./world/reviews.ts";

export type Person = ReturnType<typeof person>;

type NewRepo = { private?: boolean; files?: Files | null; defaultBranch?: string };
type NewReview = { body?: string; event?: ReviewEvent; comments?: InlineComment[]; draft?: boolean };

export function person(standIn: StandIn, login: string) {
  const api = personApi(standIn.apiUrl, login);
  return {
    login,
    token: `token-${login}`,
    rest: api.rest,
    graphql: api.graphql,
    ...repoDeeds(standIn, api, login),
    ...gitDeeds(standIn, login),
    ...issueDeeds(standIn, api),
    ...pullDeeds(standIn, api),
    ...personReads(standIn, api),
  };
}

function repoDeeds(standIn: StandIn, { rest }: PersonApi, login: string) {
  return {
    /** `app` is the person's own; `acme/app` is an organisation's. `files: null` leaves it empty. */
    async createsRepo(fullName: string, { files, defaultBranch = "main", ...options }: NewRepo = {}): Promise<string> {
      const [name, owner = login] = fullName.split("/").reverse();
      const path = owner === login ? "/user/repos" : `/orgs/${owner}/repos`;
      const { full_name } = await rest<Schemas["full-repository"]>("POST", path, { name, ...options });
      // Written straight into the bare repository, which saves a dozen git processes in every test.
      const { world } = standIn;
      const first = files === undefined ? { "README.md": `# ${name}\n` } : files;
      if (first) commitFirstFiles(world, standIn.repo(full_name), world.caller(login, true), first, defaultBranch);
      return full_name;
    },
    /** GitHub's own fields: `name`, `archived`, `default_branch`, `has_issues`, `private`. Returns the name after. */
    changesRepo: async (repo: string, settings: Record<string, unknown>) =>
      (await rest<Schemas["full-repository"]>("PATCH", `/repos/${repo}`, settings)).full_name,
    forks: async (repo: string) =>
      (await rest<Schemas["full-repository"]>("POST", `/repos/${repo}/forks`, {})).full_name,
    addsCollaborator: (repo: string, who: string, role: Role = "write") =>
      rest<void>("PUT", `/repos/${repo}/collaborators/${who}`, { permission: role }),
    removesCollaborator: (repo: string, who: string) => rest<void>("DELETE", `/repos/${repo}/collaborators/${who}`),
    createsLabel: (repo: string, name: string) => rest("POST", `/repos/${repo}/labels`, { name }),
    renamesLabel: (repo: string, name: string, to: string) =>
      rest("PATCH", `/repos/${repo}/labels/${encodeURIComponent(name)}`, { new_name: to }),
    deletesLabel: (repo: string, name: string) =>
      rest<void>("DELETE", `/repos/${repo}/labels/${encodeURIComponent(name)}`),
    renamesBranch: (repo: string, branch: string, to: string) =>
      rest("POST", `/repos/${repo}/branches/${branch}/rename`, { new_name: to }),
    deletesBranch: (repo: string, branch: string) => rest<void>("DELETE", `/repos/${repo}/git/refs/heads/${branch}`),
    /** `ref` is a branch or a commit id. */
    setsStatus: (repo: string, ref: string, state: Status["state"], details: Record<string, string> = {}) =>
      rest("POST", `/repos/${repo}/statuses/${encodeURIComponent(ref)}`, { state, context: "ci", ...details }),
    cancelsRun: (repo: string, run: { id: number }) => rest("POST", `/repos/${repo}/actions/runs/${run.id}/cancel`),
    rerunsFailedJobs: (repo: string, run: { id: number }) =>
      rest("POST", `/repos/${repo}/actions/runs/${run.id}/rerun-failed-jobs`),
  };
}

function issueDeeds(standIn: StandIn, { rest, mutate }: PersonApi) {
  const nodeId = (ref: IssueRef) => standIn.issue(ref).nodeId;
  const patch = async (ref: IssueRef, change: object) =>
    seenIssue(ref.repo, await rest("PATCH", issuePath(ref), change));
  return {
    filesIssue: async (repo: string, title: string, details: { body?: string; labels?: string[] } = {}) =>
      seenIssue(repo, await rest("POST", `/repos/${repo}/issues`, { title, ...details })),
    labels: (ref: IssueRef, ...labels: string[]) => rest("POST", `${issuePath(ref)}/labels`, { labels }),
    unlabels: (ref: IssueRef, label: string) => rest("DELETE", `${issuePath(ref)}/labels/${encodeURIComponent(label)}`),
    edits: (ref: IssueRef, change: { title?: string; body?: string | null }) => patch(ref, change),
    closes: (ref: IssueRef, reason?: "completed" | "not_planned") =>
      patch(ref, { state: "closed", state_reason: reason }),
    closesAsDuplicate: (ref: IssueRef, original: IssueRef) =>
      mutate("closeIssue", { issueId: nodeId(ref), stateReason: "DUPLICATE", duplicateIssueId: nodeId(original) }),
    reopens: (ref: IssueRef) => patch(ref, { state: "open" }),
    marksBlocked: (ref: IssueRef, blocker: IssueRef) =>
      mutate("addBlockedBy", { issueId: nodeId(ref), blockingIssueId: nodeId(blocker) }),
    addsSubIssue: (parent: IssueRef, child: IssueRef) =>
      rest("POST", `${issuePath(parent)}/sub_issues`, { sub_issue_id: standIn.issue(child).id }),
    subIssuesOf: async (parent: IssueRef) =>
      (await rest<Schemas["issue"][]>("GET", `${issuePath(parent)}/sub_issues`)).map((it) =>
        seenIssue(parent.repo, it),
      ),
    pins: (ref: IssueRef) => mutate("pinIssue", { issueId: nodeId(ref) }),
    comments: async (ref: IssueRef, body: string) =>
      seenComment(ref, await rest("POST", `${issuePath(ref)}/comments`, { body })),
    editsComment: (comment: CommentRef, body: string) => rest("PATCH", commentPath(comment), { body }),
    deletesComment: (comment: CommentRef) => rest<void>("DELETE", commentPath(comment)),
    hidesComment: (comment: CommentRef) =>
      mutate("minimizeComment", { subjectId: comment.nodeId, classifier: "OFF_TOPIC" }),
    reacts: (ref: CommentRef | IssueRef, content = "+1") =>
      rest("POST", `${"inline" in ref ? commentPath(ref) : issuePath(ref)}/reactions`, { content }),
  };
}

function pullDeeds(standIn: StandIn, { rest, all, mutate }: PersonApi) {
  const onPull = (name: string) => (ref: IssueRef) => mutate(name, { pullRequestId: standIn.issue(ref).nodeId });
  return {
    /** `head` is a branch, or `login:branch` in a fork. */
    async opensPull(
      repo: string,
      head: string,
      details: { title?: string; body?: string; base?: string; draft?: boolean } = {},
    ) {
      const defaults = { title: head, base: standIn.repo(repo).defaultBranch };
      return seenPull(repo, await rest("POST", `/repos/${repo}/pulls`, { ...defaults, head, ...details }));
    },
    /** Sends a COMMENT review unless told otherwise. Returns it with its inline comments. */
    async reviews(ref: IssueRef, { draft, event = "COMMENT", ...content }: NewReview) {
      const body = { ...content, event: draft ? undefined : event };
      const { id } = await rest<Schemas["pull-request-review"]>("POST", `${pullPath(ref)}/reviews`, body);
      const inline = await all<Schemas["pull-request-review-comment"]>(`${pullPath(ref)}/comments`);
      const comments = inline
        .filter((each) => each.pull_request_review_id === id)
        .map((each) => seenComment(ref, each));
      return { repo: ref.repo, number: ref.number, id, comments };
    },
    submitsReview: (review: IssueRef & { id: number }, event: ReviewEvent = "COMMENT") =>
      rest("POST", `${pullPath(review)}/reviews/${review.id}/events`, { event }),
    discardsReview: (review: IssueRef & { id: number }) => rest("DELETE", `${pullPath(review)}/reviews/${review.id}`),
    repliesInThread: async (comment: CommentRef & { replyTo?: number }, body: string) =>
      seenComment(
        comment,
        await rest("POST", `${pullPath(comment)}/comments/${comment.replyTo ?? comment.id}/replies`, { body }),
      ),
    resolvesThread(comment: CommentRef) {
      const stored = standIn.issue(comment).pull?.reviewComments.find(({ id }) => id === comment.id);
      return mutate("resolveReviewThread", { threadId: stored?.thread.nodeId });
    },
    /** Returns the id of the new commit on the base. */
    merges: async (ref: IssueRef, method: "merge" | "squash" | "rebase" = "merge") =>
      (await rest<{ sha: string }>("PUT", `${pullPath(ref)}/merge`, { merge_method: method })).sha,
    armsAutoMerge: onPull("enablePullRequestAutoMerge"),
    disarmsAutoMerge: onPull("disablePullRequestAutoMerge"),
    /** It stays in the merge queue until someone merges, closes or dequeues it. */
    enqueues: onPull("enqueuePullRequest"),
    dequeues: (ref: IssueRef) => mutate("dequeuePullRequest", { id: standIn.issue(ref).nodeId }),
    marksReady: onPull("markPullRequestReadyForReview"),
    convertsToDraft: onPull("convertPullRequestToDraft"),
  };
}
