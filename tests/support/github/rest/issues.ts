import { can, requireAuthorOr, requireRole } from "../world/access.ts";
import {
  addBlocker,
  addLabels,
  addSubIssue,
  checkBodySize,
  checkParent,
  closeIssue,
  createIssue,
  editBody,
  removeLabel,
  removeSubIssue,
  retitle,
  setLabels,
  visibleTo,
} from "../world/issues.ts";
import type { Issue } from "../world/model.ts";
import { setState } from "../world/pulls.ts";
import { notFound, Refusal, unimplemented } from "../world/refusal.ts";
import { issuesOf, sameName } from "../world/world.ts";
import { type Call, created, ok, route } from "./call.ts";

/** Labels come as names or as objects, bare or under `labels`. */
function labelNames(body: unknown): string[] {
  const list = Array.isArray(body) ? body : ((body as { labels?: unknown[] }).labels ?? []);
  return list.map((each) => (typeof each === "string" ? each : (each as { name: string }).name));
}

export function byStateAndOrder<T extends Issue>(call: Call, issues: T[]): T[] {
  const state = call.query("state") ?? "open";
  const sort = call.query("sort") ?? "created";
  if (sort !== "created" && sort !== "updated") unimplemented(`sorting by ${sort}`);
  const field = `${sort}At` as const;
  const sorted = issues
    .filter((issue) => state === "all" || issue.state === state)
    .sort((one, other) => one[field].localeCompare(other[field]));
  return call.query("direction") === "asc" ? sorted : sorted.reverse();
}

export function editText(call: Call, { title, body }: { title?: string | number | null; body?: string | null }): void {
  const { world, issue, user } = call;
  checkBodySize(body ?? "");
  if (title !== undefined && title !== null) retitle(world, issue, user, String(title));
  if (body !== undefined) editBody(world, issue, issue, user, body ?? "");
}

function issueById(world: Call["world"], user: Call["user"], id: number): Issue {
  return visibleTo(user, world.repos.flatMap(issuesOf)).find((each) => each.id === id) ?? notFound();
}

function requireDependencies({ world }: Call): void {
  if (world.switches.oldSchema) notFound();
}

export const issueRoutes = [
  // Unlike GraphQL, this lists pull requests too, and an issue must have all of the labels.
  route("GET /repos/{owner}/{repo}/issues", (call) => {
    const [labels, creator, since] = ["labels", "creator", "since"].map((name) => call.query(name));
    const listed = (issue: Issue) => issue.listedLabels ?? issue.labels;
    const wanted = labels?.split(",").filter(Boolean) ?? [];
    const issues = issuesOf(call.repo)
      .filter((issue) => issue.pull || call.repo.hasIssues)
      .filter((issue) => wanted.every((name) => listed(issue).some((label) => sameName(label.name, name.trim()))))
      .filter((issue) => !creator || sameName(issue.author.login, creator))
      .filter((issue) => !since || Date.parse(issue.updatedAt) >= Date.parse(since));
    return call.page(byStateAndOrder(call, issues), (issue) => call.show.issue(issue, listed(issue)));
  }),
  route("POST /repos/{owner}/{repo}/issues", ({ world, repo, user, body, show }) => {
    if (!repo.hasIssues) throw new Refusal(410, "Issues has been disabled in this repository.");
    // A server without sub-issues ignores the field, as it does any that it does not know.
    const parent =
      body.parent_issue_id && !world.switches.oldSchema ? issueById(world, user, body.parent_issue_id) : null;
    if (parent) checkParent(parent, repo, user);
    const issue = createIssue(world, repo, user, { title: String(body.title), body: body.body ?? "" });
    if (parent) addSubIssue(parent, issue, user);
    if (can(repo, user, "write")) addLabels(world, issue, user, labelNames(body));
    return created(show.issue(issue));
  }),
  route("GET /repos/{owner}/{repo}/issues/{issue_number}", ({ issue, show }) => ok(show.issue(issue))),
  route("PATCH /repos/{owner}/{repo}/issues/{issue_number}", (call) => {
    const { world, repo, issue, user, body } = call;
    requireAuthorOr("triage", repo, user, issue.author);
    editText(call, body);
    if (body.labels && can(repo, user, "write")) setLabels(world, issue, user, labelNames(body));
    const reason = body.state_reason === "reopened" ? null : body.state_reason;
    if (body.state === "closed") closeIssue(world, issue, user, { reason });
    else if (body.state) setState(world, issue, user, body.state);
    return ok(call.show.issue(issue));
  }),

  route("GET /repos/{owner}/{repo}/issues/{issue_number}/labels", (call) =>
    call.page(call.issue.labels, call.show.label),
  ),
  route("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", ({ world, repo, issue, user, body, show }) => {
    requireRole(repo, user, "triage");
    addLabels(world, issue, user, labelNames(body));
    return ok(issue.labels.map(show.label));
  }),
  route("PUT /repos/{owner}/{repo}/issues/{issue_number}/labels", ({ world, repo, issue, user, body, show }) => {
    requireRole(repo, user, "triage");
    setLabels(world, issue, user, labelNames(body));
    return ok(issue.labels.map(show.label));
  }),
  route("DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}", (call) => {
    requireRole(call.repo, call.user, "triage");
    removeLabel(call.world, call.issue, call.user, call.param("name"));
    return ok(call.issue.labels.map(call.show.label));
  }),

  route("GET /repos/{owner}/{repo}/issues/{issue_number}/parent", (call) => {
    requireDependencies(call);
    return ok(call.show.issue(visibleTo(call.viewer?.user, [call.issue.parent ?? notFound()])[0] ?? notFound()));
  }),
  route("GET /repos/{owner}/{repo}/issues/{issue_number}/sub_issues", (call) => {
    requireDependencies(call);
    return call.page(visibleTo(call.viewer?.user, call.issue.subIssues), call.show.issue);
  }),
  route("POST /repos/{owner}/{repo}/issues/{issue_number}/sub_issues", (call) => {
    const { world, user, issue, body } = call;
    requireDependencies(call);
    addSubIssue(issue, issueById(world, user, body.sub_issue_id), user, body.replace_parent);
    return created(call.show.issue(issue));
  }),
  route("DELETE /repos/{owner}/{repo}/issues/{issue_number}/sub_issue", (call) => {
    requireDependencies(call);
    requireRole(call.repo, call.user, "triage");
    removeSubIssue(call.issue.subIssues.find(({ id }) => id === call.body.sub_issue_id) ?? notFound());
    return ok(call.show.issue(call.issue));
  }),

  route("GET /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by", (call) => {
    requireDependencies(call);
    return call.page(visibleTo(call.viewer?.user, call.issue.blockedBy), call.show.issue);
  }),
  route("POST /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by", (call) => {
    requireDependencies(call);
    addBlocker(call.issue, issueById(call.world, call.user, call.body.issue_id), call.user);
    return created(call.show.issue(call.issue));
  }),
  route("DELETE /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by/{issue_id}", (call) => {
    const { issue } = call;
    requireDependencies(call);
    requireRole(call.repo, call.user, "triage");
    issue.blockedBy.splice(issue.blockedBy.indexOf(call.pick(issue.blockedBy, "issue_id")), 1);
    return ok(call.show.issue(issue));
  }),
];
