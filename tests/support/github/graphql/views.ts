// The query root and repositories.

import { can, roleOf } from "../world/access.ts";
import { findObject, listTree, readBlob } from "../world/history.ts";
import { visibleTo } from "../world/issues.ts";
import type { Issue, Node, Repo } from "../world/model.ts";
import { notFound, Refusal, unimplemented } from "../world/refusal.ts";
import { findLabel } from "../world/repos.ts";
import { canSee } from "../world/reviews.ts";
import { branchTip, findIssue, fullName, issuesOf, pullsOf, sameName } from "../world/world.ts";
import { objectView, refView } from "./git-views.ts";
import { issueViews, stateOf } from "./issue-views.ts";
import { actorView, labelView } from "./post-views.ts";
import { protectionViews } from "./protection-views.ts";
import { type Order, ordered, type Sight, upper, type View } from "./resolve.ts";

type Filter = { labels?: string[] | null; states?: string[] | null };
type IssueFilter = Filter & { createdBy?: string; since?: string; viewerSubscribed?: boolean };
type PullFilter = Filter & { headRefName?: string; baseRefName?: string; orderBy?: Order };

const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.\w+|\/[^/]+)?$/i;

export function queryRoot(sight: Sight): View {
  const { world, caller } = sight;
  const node = (id: string) => viewOf(sight, findNode(sight, id) ?? missingNode(id));
  return {
    viewer: { ...actorView(sight, caller.user), login: caller.user.login },
    node: ({ id }: { id: string }) => node(id),
    nodes: ({ ids }: { ids: string[] }) => {
      if (ids.length > 100) throw new Refusal(422, "You may not provide more than 100 node ids.");
      return ids.map((id) => (findNode(sight, id) ? node(id) : new Refusal(404, noSuchNode(id))));
    },
    repository: ({ owner, name, followRenames }: { owner: string; name: string; followRenames: boolean }) => {
      const wanted = `${owner}/${name}`;
      const repo = world.findRepo(wanted);
      const reachable = repo && (followRenames || sameName(fullName(repo), wanted)) && can(repo, caller.user, "read");
      return reachable
        ? repoView(sight, repo)
        : notFound(`Could not resolve to a Repository with the name '${wanted}'.`);
    },
  };
}

const noSuchNode = (id: string): string => `Could not resolve to a node with the global id of '${id}'`;

export function missingNode(id: string): never {
  return notFound(noSuchNode(id));
}

export function findNode({ world, caller: { user } }: Sight, id: string): Node | undefined {
  const node = world.nodes.get(id);
  if (!node || node.kind === "user") return node?.deleted ? undefined : node;
  if (node.kind === "repo") return can(node, user, "read") ? node : undefined;
  if (node.kind === "label") return can(node.repo, user, "read") ? node : undefined;
  const review = node.kind === "review" ? node : node.kind === "review-comment" ? node.review : undefined;
  const readable = visibleTo(user, [node.kind === "issue" ? node : node.issue]).length > 0;
  return readable && (!review || canSee(user, review)) ? node : undefined;
}

export function viewOf(sight: Sight, node: Node): View | null {
  const views = issueViews(sight, (repo) => repoView(sight, repo));
  switch (node.kind) {
    case "user":
      return actorView(sight, node);
    case "repo":
      return repoView(sight, node);
    case "label":
      return labelView(node);
    case "issue":
      return views.issue(node);
    case "comment":
      return views.comment(node);
    case "review":
      return views.reviews.review(node);
    case "thread":
      return views.reviews.thread(node);
    case "review-comment":
      return views.reviews.comment(node);
  }
}

function repoView(sight: Sight, repo: Repo): View {
  const role = roleOf(repo, sight.caller.user);
  return {
    __typename: "Repository",
    ...{ id: repo.nodeId, databaseId: repo.id, name: repo.name, nameWithOwner: fullName(repo) },
    ...{ description: repo.description, createdAt: repo.createdAt, pushedAt: repo.pushedAt, updatedAt: repo.pushedAt },
    owner: () => actorView(sight, repo.owner),
    url: sight.world.repoUrl(repo),
    sshUrl: `git@127.0.0.1:${fullName(repo)}.git`,
    isPrivate: repo.private,
    visibility: repo.private ? "PRIVATE" : "PUBLIC",
    ...{ isArchived: repo.archived, isEmpty: repo.refs.size === 0, isDisabled: false, isLocked: false },
    isFork: repo.parent !== null,
    parent: () => repo.parent && repoView(sight, repo.parent),
    hasIssuesEnabled: repo.hasIssues,
    hasPullRequestsEnabled: repo.hasPullRequests,
    viewerPermission: role === "none" ? null : upper(role),
    label: ({ name }: { name: string }) => {
      const label = findLabel(repo, name);
      return label && labelView(label);
    },
    labels: ({ query, orderBy }: { query?: string; orderBy?: Order }) =>
      ordered(repo.labels, orderBy)
        .filter(({ name, description }) =>
          `${name} ${description ?? ""}`.toLowerCase().includes(query?.toLowerCase() ?? ""),
        )
        .map(labelView),
    ...gitFields(sight, repo),
    ...issueFields(sight, repo),
  };
}

function gitFields(sight: Sight, repo: Repo): View {
  return {
    branchProtectionRules: () => protectionViews(sight, repo, repo.protections),
    defaultBranchRef: () => refView(sight, repo, `refs/heads/${repo.defaultBranch}`),
    ref: ({ qualifiedName }: { qualifiedName: string }) =>
      ["", "refs/heads/", "refs/tags/"].map((prefix) => refView(sight, repo, prefix + qualifiedName)).find(Boolean),
    refs: ({ refPrefix, query }: { refPrefix: string; query?: string }) => {
      if (!refPrefix.endsWith("/")) throw new Refusal(422, "refPrefix must end with a /");
      const names = [...repo.refs.keys()].filter((ref) => ref.startsWith(refPrefix)).sort();
      const matching = names.filter((ref) => ref.slice(refPrefix.length).includes(query ?? ""));
      return matching.map((ref) => refView(sight, repo, ref, refPrefix));
    },
    object: ({ expression, oid }: { expression?: string; oid?: string }) => {
      const object = findObject(repo, oid ?? expression ?? "");
      return object && objectView(sight, repo, object);
    },
    pullRequestTemplates: () => {
      const tip = branchTip(repo, repo.defaultBranch);
      const files = tip ? listTree(repo, tip, true).filter(({ path }) => TEMPLATE.test(path)) : [];
      return files.map(({ path, sha }) => ({ filename: path.split("/").at(-1), body: readBlob(repo, sha) }));
    },
  };
}

/** Any one of the labels will do, but only in its stored spelling. */
function passes(issue: Issue, { labels, states }: Filter): boolean {
  const labelled = !labels || (issue.listedLabels ?? issue.labels).some(({ name }) => labels.includes(name));
  return labelled && (!states || states.includes(stateOf(issue)));
}

function issueFields(sight: Sight, repo: Repo): View {
  const { issue: view } = issueViews(sight, (each) => repoView(sight, each));
  const issues = () => issuesOf(repo).filter((issue) => repo.hasIssues && !issue.pull);
  const list = (items: Issue[], order?: Order) =>
    ordered(items, order).map((each) => view(each, each.listedLabels ?? each.labels));
  const one =
    (what: string, fits: (issue: Issue) => unknown) =>
    ({ number }: { number: number }) => {
      const issue = findIssue(repo, number);
      const found = issue && fits(issue) && (issue.pull || repo.hasIssues);
      return found ? view(issue) : notFound(`Could not resolve to ${what} with the number of ${number}.`);
    };
  return {
    issue: one("an Issue", (issue) => !issue.pull),
    pullRequest: one("a PullRequest", (issue) => issue.pull),
    issueOrPullRequest: one("an issue or pull request", () => true),
    issues: ({ labels, states, filterBy, orderBy }: Filter & { filterBy?: IssueFilter; orderBy?: Order }) => {
      const { createdBy, since, viewerSubscribed, labels: more, states: moreStates, ...others } = filterBy ?? {};
      if (viewerSubscribed || Object.keys(others).length > 0) unimplemented(`the filter ${JSON.stringify(filterBy)}`);
      const matching = issues()
        .filter((issue) => passes(issue, { labels, states }) && passes(issue, { labels: more, states: moreStates }))
        .filter((issue) => !createdBy || sameName(issue.author.login, createdBy))
        .filter((issue) => !since || Date.parse(issue.updatedAt) >= Date.parse(since));
      return list(matching, orderBy);
    },
    pullRequests: ({ labels, states, headRefName, baseRefName, orderBy }: PullFilter) => {
      const matching = pullsOf(repo)
        .filter((issue) => passes(issue, { labels, states }))
        .filter(
          ({ pull }) =>
            pull.headRef === (headRefName ?? pull.headRef) && pull.baseRef === (baseRefName ?? pull.baseRef),
        );
      return list(matching, orderBy);
    },
    pinnedIssues: () =>
      issues().flatMap((issue) =>
        issue.pin ? { id: issue.pin.nodeId, issue: view(issue), pinnedBy: actorView(sight, issue.pin.by) } : [],
      ),
  };
}
