import type { PersonApi } from "./person-api.ts";
import type { Schemas } from "./rest/repo-shapes.ts";
import type { IssueRef, StandIn } from "./standin.ts";
import { findCommit, findObject, listCommits, listTree, readBlob } from "./world/history.ts";

export type SeenIssue = ReturnType<typeof seenIssue>;
export type SeenPull = ReturnType<typeof seenPull>;
export type SeenComment = ReturnType<typeof seenComment>;
export type CommentRef = Pick<SeenComment, "repo" | "number" | "id" | "nodeId" | "inline">;

type State = { state?: "open" | "closed" | "all" };

export const issuePath = ({ repo, number }: IssueRef): string => `/repos/${repo}/issues/${number}`;
export const pullPath = ({ repo, number }: IssueRef): string => `/repos/${repo}/pulls/${number}`;
export const commentPath = ({ repo, id, inline }: CommentRef): string =>
  `/repos/${repo}/${inline ? "pulls" : "issues"}/comments/${id}`;

export function seenIssue(repo: string, issue: Schemas["issue"] | Schemas["pull-request-simple"]) {
  const { number, id, node_id: nodeId, title, state, html_url: url } = issue;
  const labels = issue.labels.map((label) => (typeof label === "string" ? label : String(label.name)));
  return { repo, number, id, nodeId, title, body: issue.body ?? "", state, url, labels, author: issue.user?.login };
}

export function seenPull(repo: string, pull: Schemas["pull-request-simple"]) {
  const branches = { head: pull.head.ref, sha: pull.head.sha, base: pull.base.ref };
  return { ...seenIssue(repo, pull), ...branches, draft: Boolean(pull.draft), merged: pull.merged_at !== null };
}

export function seenComment(
  { repo, number }: IssueRef,
  comment: Schemas["issue-comment" | "pull-request-review-comment"],
) {
  const { id, node_id: nodeId, body = "", html_url: url } = comment;
  const place =
    "path" in comment ? { path: comment.path, line: comment.line, replyTo: comment.in_reply_to_id } : undefined;
  return { repo, number, id, nodeId, body, url, author: comment.user?.login, inline: place !== undefined, ...place };
}

/** Lists are oldest first. */
export function personReads(standIn: StandIn, { rest, all }: PersonApi) {
  const issue = async (ref: IssueRef) => seenIssue(ref.repo, await rest<Schemas["issue"]>("GET", issuePath(ref)));
  const tip = (repo: string, ref: string) => findCommit(standIn.repo(repo), ref) ?? null;
  const existingTip = (repo: string, ref: string) => {
    const sha = tip(repo, ref);
    if (!sha) throw new Error(`${repo} has no ${ref}`);
    return sha;
  };
  return {
    issue,
    labelsOn: async (ref: IssueRef) => (await issue(ref)).labels,
    repoLabels: async (repo: string) => (await all<Schemas["label"]>(`/repos/${repo}/labels`)).map(({ name }) => name),
    async issues(repo: string, { state = "open" }: State = {}) {
      const issues = await all<Schemas["issue"]>(`/repos/${repo}/issues`, { state, direction: "asc" });
      return issues.filter((each) => !each.pull_request).map((each) => seenIssue(repo, each));
    },
    async pulls(repo: string, { state = "open" }: State = {}) {
      const pulls = await all<Schemas["pull-request-simple"]>(`/repos/${repo}/pulls`, { state, direction: "asc" });
      return pulls.map((each) => seenPull(repo, each));
    },
    pull: async (ref: IssueRef) => seenPull(ref.repo, await rest("GET", pullPath(ref))),
    async commentsOn(ref: IssueRef) {
      return (await all<Schemas["issue-comment"]>(`${issuePath(ref)}/comments`)).map((each) => seenComment(ref, each));
    },
    async inlineCommentsOn(ref: IssueRef) {
      const comments = await all<Schemas["pull-request-review-comment"]>(`${pullPath(ref)}/comments`);
      return comments.map((each) => seenComment(ref, each));
    },
    async reviewsOn(ref: IssueRef) {
      const reviews = await all<Schemas["pull-request-review"]>(`${pullPath(ref)}/reviews`);
      return reviews.map(({ id, state, body, user }) => ({ id, state, body, author: user?.login }));
    },
    async reactionsOn(ref: CommentRef | IssueRef) {
      const reactions = await all<Schemas["reaction"]>(
        `${"inline" in ref ? commentPath(ref) : issuePath(ref)}/reactions`,
      );
      return reactions.map(({ content, user }) => ({ content, author: user?.login }));
    },
    branches: async (repo: string) => (await all<{ name: string }>(`/repos/${repo}/branches`)).map(({ name }) => name),

    // These look into the bare repository, as someone with a fresh clone would.
    /** The commit that a branch is at, or null. */
    tip: async (repo: string, ref = "HEAD") => tip(repo, ref),
    /** A file's text, or null. */
    async file(repo: string, path: string, ref = "HEAD") {
      const blob = findObject(standIn.repo(repo), `${existingTip(repo, ref)}:${path}`);
      return blob ? readBlob(standIn.repo(repo), blob.sha) : null;
    },
    files: async (repo: string, ref = "HEAD") =>
      listTree(standIn.repo(repo), existingTip(repo, ref), true).map(({ path }) => path),
    commits: async (repo: string, ref = "HEAD") =>
      listCommits(standIn.repo(repo), ["--topo-order", "--reverse", existingTip(repo, ref)]),
  };
}
