import type { components } from "@octokit/openapi-types";
import { can } from "../world/access.ts";
import type { Label, Repo, User } from "../world/model.ts";
import { fullName, issuesOf, type World } from "../world/world.ts";

export type Schemas = components["schemas"];
export type RepoShapes = ReturnType<typeof repoShapes>;

const USER_LINKS = "events followers following gists organizations received_events repos starred subscriptions";
const REPO_LINKS = `archive assignees blobs branches collaborators comments commits compare contents contributors
  deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
  languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees`;
const REPO_COUNTS = "forks forks_count size stargazers_count watchers watchers_count network_count subscribers_count";

/** Links that GitHub always sends, and that the stand-in does not serve. */
export function links(url: string, names: string): Record<string, string> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, `${url}/${name}`]));
}

export function repoShapes(world: World, apiRoot: string, viewer: User | undefined) {
  const repoApi = (repo: Repo): string => `${apiRoot}/repos/${fullName(repo)}`;

  function user(account: User): Schemas["simple-user"] {
    const { id, nodeId, login, type } = account.deleted ? world.user("ghost") : account;
    const url = `${apiRoot}/users/${encodeURIComponent(login)}`;
    const html_url = `${world.origin}/${encodeURIComponent(login)}`;
    const fixed = { gravatar_id: "", site_admin: false, avatar_url: `${html_url}.png` };
    return {
      login,
      id,
      node_id: nodeId,
      type,
      url,
      html_url,
      ...fixed,
      ...links(url, USER_LINKS),
    } as Schemas["simple-user"];
  }

  function permissions(repo: Repo, who: User | undefined): NonNullable<Schemas["full-repository"]["permissions"]> {
    const [admin, maintain, push, triage, pull] = (["admin", "maintain", "write", "triage", "read"] as const).map(
      (role) => can(repo, who, role),
    );
    return { admin, maintain, push, triage, pull } as NonNullable<Schemas["full-repository"]["permissions"]>;
  }

  function repository(repo: Repo): Schemas["full-repository"] {
    const open = issuesOf(repo).filter(({ state }) => state === "open").length;
    const shape: Partial<Schemas["full-repository"]> = {
      id: repo.id,
      node_id: repo.nodeId,
      name: repo.name,
      full_name: fullName(repo),
      owner: user(repo.owner),
      private: repo.private,
      visibility: repo.private ? "private" : "public",
      description: repo.description,
      fork: repo.parent !== null,
      url: repoApi(repo),
      html_url: world.repoUrl(repo),
      svn_url: world.repoUrl(repo),
      clone_url: `${world.repoUrl(repo)}.git`,
      git_url: `git://127.0.0.1/${fullName(repo)}.git`,
      ssh_url: `git@127.0.0.1:${fullName(repo)}.git`,
      default_branch: repo.defaultBranch,
      archived: repo.archived,
      has_issues: repo.hasIssues,
      has_pull_requests: repo.hasPullRequests,
      open_issues: open,
      open_issues_count: open,
      permissions: permissions(repo, viewer),
      created_at: repo.createdAt,
      updated_at: repo.pushedAt,
      pushed_at: repo.pushedAt,
      ...{ has_projects: false, has_wiki: false, has_pages: false, has_discussions: false, has_downloads: false },
      ...{ disabled: false, homepage: null, language: null, mirror_url: null, license: null },
    };
    const counts = Object.fromEntries(REPO_COUNTS.split(" ").map((name) => [name, 0]));
    return { ...shape, ...counts, ...links(repoApi(repo), REPO_LINKS) } as Schemas["full-repository"];
  }

  function label({ id, nodeId, repo, name, color, description }: Label): Schemas["label"] {
    const url = `${repoApi(repo)}/labels/${encodeURIComponent(name)}`;
    return { id, node_id: nodeId, url, name, color, description, default: false, archived_at: null, archived_by: null };
  }

  return { repoApi, user, permissions, repository, label };
}
