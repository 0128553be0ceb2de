import { associationOf } from "../world/access.ts";
import type { Comment, Issue, Reaction } from "../world/model.ts";
import type { World } from "../world/world.ts";
import type { RepoShapes, Schemas } from "./repo-shapes.ts";

export function issueShapes(world: World, { repoApi, user, label }: RepoShapes) {
  function issue(item: Issue, labels = item.labels): Schemas["issue"] {
    const url = `${repoApi(item.repo)}/issues/${item.number}`;
    const html_url = world.issueUrl(item);
    const pull_request = item.pull && {
      url: `${repoApi(item.repo)}/pulls/${item.number}`,
      html_url,
      diff_url: `${html_url}.diff`,
      patch_url: `${html_url}.patch`,
      merged_at: item.pull.merge?.at ?? null,
    };
    return {
      id: item.id,
      node_id: item.nodeId,
      number: item.number,
      title: item.title,
      body: item.body || null,
      state: item.state,
      state_reason: item.stateReason,
      locked: item.locked,
      user: user(item.author),
      author_association: associationOf(item.repo, item.author),
      labels: labels.map(label),
      comments: item.comments.length,
      created_at: item.createdAt,
      updated_at: item.updatedAt,
      closed_at: item.closedAt,
      ...{ assignee: null, assignees: [], milestone: null },
      ...{ url, html_url, repository_url: repoApi(item.repo) },
      ...{ comments_url: `${url}/comments`, events_url: `${url}/events`, labels_url: `${url}/labels{/name}` },
      ...(pull_request && { pull_request, draft: item.pull?.draft }),
    };
  }

  function comment(item: Comment): Schemas["issue-comment"] {
    const { repo, number } = item.issue;
    return {
      id: item.id,
      node_id: item.nodeId,
      body: item.body,
      user: user(item.author),
      author_association: associationOf(repo, item.author),
      created_at: item.createdAt,
      updated_at: item.updatedAt,
      url: `${repoApi(repo)}/issues/comments/${item.id}`,
      html_url: `${world.issueUrl(item.issue)}#issuecomment-${item.id}`,
      issue_url: `${repoApi(repo)}/issues/${number}`,
    };
  }

  function reaction(item: Reaction): Schemas["reaction"] {
    const content = item.content as Schemas["reaction"]["content"];
    return { id: item.id, node_id: item.nodeId, user: user(item.user), content, created_at: item.createdAt };
  }

  return { issue, comment, reaction };
}
