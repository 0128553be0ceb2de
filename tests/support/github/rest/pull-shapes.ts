import { associationOf } from "../world/access.ts";
import type { FileDiff } from "../world/history.ts";
import type { Pull, Repo, Review, ReviewComment } from "../world/model.ts";
import { countLines, pullCommits, pullFiles } from "../world/pulls.ts";
import { currentPlace, reviewCommentsFor } from "../world/reviews.ts";
import type { World } from "../world/world.ts";
import { links, type RepoShapes, type Schemas } from "./repo-shapes.ts";

const COPILOT = "copilot-pull-request-reviewer[bot]";

export function pullShapes(world: World, { repoApi, user, label, repository }: RepoShapes) {
  const pullApi = (issue: Pull): string => `${repoApi(issue.repo)}/pulls/${issue.number}`;
  const side = (repo: Repo, ref: string, sha: string) => ({
    ...{ label: `${repo.owner.login}:${ref}`, ref, sha },
    ...{ user: user(repo.owner), repo: repository(repo) as Schemas["repository"] },
  });

  function listedPull(issue: Pull): Schemas["pull-request-simple"] {
    const { pull, repo } = issue;
    const url = pullApi(issue);
    const html_url = world.issueUrl(issue);
    const issue_url = `${repoApi(repo)}/issues/${issue.number}`;
    const urls = { ...links(url, "comments commits statuses review_comments review_comment"), issue_url, html_url };
    const hrefs = Object.entries({ ...urls, self_url: url }).map(([name, href]) => [name.slice(0, -4), { href }]);
    const shape: Partial<Schemas["pull-request-simple"]> = {
      id: issue.id,
      node_id: issue.nodeId,
      number: issue.number,
      title: issue.title,
      body: issue.body || null,
      state: issue.state,
      draft: pull.draft,
      locked: issue.locked,
      user: user(issue.author),
      author_association: associationOf(repo, issue.author),
      labels: issue.labels.map((each) => ({ ...label(each), description: each.description ?? "" })),
      head: side(pull.headRepo, pull.headRef, pull.headSha),
      base: side(repo, pull.baseRef, pull.baseSha),
      auto_merge: pull.autoMerge && {
        ...{ enabled_by: user(pull.autoMerge.by.user), merge_method: pull.autoMerge.method },
        ...{ commit_title: issue.title, commit_message: "" },
      },
      merge_commit_sha: pull.merge?.sha ?? null,
      merged_at: pull.merge?.at ?? null,
      created_at: issue.createdAt,
      updated_at: issue.updatedAt,
      closed_at: issue.closedAt,
      ...{ assignee: null, milestone: null, url, diff_url: `${html_url}.diff`, patch_url: `${html_url}.patch` },
    };
    return { ...shape, ...urls, _links: Object.fromEntries(hrefs) } as Schemas["pull-request-simple"];
  }

  function pull(issue: Pull, mergeable: boolean | null = null): Schemas["pull-request"] {
    const { merge } = issue.pull;
    return {
      ...(listedPull(issue) as Schemas["pull-request"]),
      mergeable,
      mergeable_state: mergeable === null ? "unknown" : mergeable ? "clean" : "dirty",
      merged: merge !== null,
      merged_by: merge && user(merge.by),
      maintainer_can_modify: false,
      comments: issue.comments.length,
      review_comments: reviewCommentsFor(undefined, issue).length,
      commits: pullCommits(issue).length,
      additions: countLines(issue, "additions"),
      deletions: countLines(issue, "deletions"),
      changed_files: pullFiles(issue).length,
    };
  }

  function file(issue: Pull, diff: FileDiff): Schemas["diff-entry"] {
    const { sha, status, additions, deletions } = diff;
    const place = `${issue.pull.headSha}/${encodeURIComponent(diff.path)}`;
    return {
      ...{ sha, filename: diff.path, previous_filename: diff.previousPath, status, patch: diff.patch || undefined },
      ...{ additions, deletions, changes: additions + deletions },
      blob_url: `${world.repoUrl(issue.repo)}/blob/${place}`,
      raw_url: `${world.repoUrl(issue.repo)}/raw/${place}`,
      contents_url: `${repoApi(issue.repo)}/contents/${encodeURIComponent(diff.path)}?ref=${issue.pull.headSha}`,
    };
  }

  function post({ id, nodeId, body, author, issue }: Review | ReviewComment, anchor: string) {
    const html_url = `${world.issueUrl(issue)}#${anchor}${id}`;
    const _links = { html: { href: html_url }, pull_request: { href: pullApi(issue) } };
    const who = { user: user(author), author_association: associationOf(issue.repo, author) };
    return { id, node_id: nodeId, body, ...who, html_url, pull_request_url: pullApi(issue), _links };
  }

  function review(item: Review): Schemas["pull-request-review"] {
    const submitted_at = item.submittedAt ?? undefined;
    return { ...post(item, "pullrequestreview-"), state: item.state, commit_id: item.sha, submitted_at };
  }

  function reviewComment(item: ReviewComment): Schemas["pull-request-review-comment"] {
    const { thread, issue } = item;
    const common = post(item, "discussion_r");
    const url = `${repoApi(issue.repo)}/pulls/comments/${item.id}`;
    const place = currentPlace(thread);
    return {
      ...common,
      user: item.author.login === COPILOT ? { ...common.user, login: "Copilot" } : common.user,
      url,
      _links: { ...common._links, self: { href: url } },
      pull_request_review_id: item.review.id,
      in_reply_to_id: item.replyTo?.id,
      ...{ path: thread.path, diff_hunk: thread.diffHunk, side: thread.side },
      ...{ position: thread.position, original_position: thread.position },
      ...{ line: place.line ?? undefined, original_line: thread.line ?? undefined },
      ...{ start_line: place.startLine, original_start_line: thread.startLine },
      subject_type: thread.line === null ? "file" : "line",
      commit_id: place.outdated ? thread.sha : issue.pull.headSha,
      original_commit_id: thread.sha,
      created_at: item.createdAt,
      updated_at: item.updatedAt,
    };
  }

  return { listedPull, pull, file, review, reviewComment };
}
