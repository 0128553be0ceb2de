import { can, requireRole, requireUnarchived, roleOf } from "../world/access.ts";
import { findObject, readBlob } from "../world/history.ts";
import type { Label, Role, User } from "../world/model.ts";
import { commitFirstFiles, moveRef } from "../world/refs.ts";
import { notFound, Refusal, unimplemented } from "../world/refusal.ts";
import {
  createLabel,
  createRepo,
  deleteLabel,
  editLabel,
  findLabel,
  renameRepo,
  setDefaultBranch,
} from "../world/repos.ts";
import { type Answer, type Call, created, noContent, ok, route } from "./call.ts";

const ROLE_NAMES: Record<string, Role> = { pull: "read", push: "write" };
const BASE_PERMISSIONS: Partial<Record<Role, Role>> = { maintain: "write", triage: "read" };

type NewRepo = { name: string; private?: boolean; visibility?: string; auto_init?: boolean; has_issues?: boolean };

function create({ world, caller, body, show }: Call<NewRepo>, owner: User): Answer {
  const repo = createRepo(world, caller.user, owner, {
    ...body,
    private: body.private || body.visibility === "private",
  });
  repo.hasIssues = body.has_issues ?? true;
  if (body.auto_init) commitFirstFiles(world, repo, caller, { "README.md": `# ${repo.name}\n` }, "main");
  return created(show.repository(repo));
}

function labelToChange(call: Call): Label {
  return (can(call.repo, call.user, "write") && findLabel(call.repo, call.param("name"))) || notFound();
}

export const repoRoutes = [
  route("GET /user", ({ user, show }) => {
    if (user.type === "Bot") throw new Refusal(403, "Resource not accessible by integration");
    return ok({
      ...show.user(user),
      ...{ name: null, email: null, bio: null, blog: null, company: null, location: null, hireable: null },
      ...{ followers: 0, following: 0, public_gists: 0, public_repos: 0 },
      ...{ created_at: "2020-01-01T00:00:00Z", updated_at: "2020-01-01T00:00:00Z" },
    });
  }),
  route("GET /rate_limit", ({ limits, viewer }) => {
    const [core, graphql, search] = (["core", "graphql", "search"] as const).map((each) => limits.of(viewer, each));
    return ok({ rate: core, resources: { core, graphql, search } });
  }),

  route("POST /user/repos", (call) => create(call, call.user)),
  route("POST /orgs/{org}/repos", (call) => create(call, call.world.user(call.param("org"), "Organization"))),
  route("GET /user/repos", (call) => {
    const repos = call.world.repos.filter((repo) => repo.roles.has(call.user));
    if (call.query("sort") === "pushed") repos.sort((one, other) => other.pushedAt.localeCompare(one.pushedAt));
    return call.page(repos, call.show.repository);
  }),
  route("GET /repos/{owner}/{repo}", ({ repo, show }) => ok(show.repository(repo))),
  route("PATCH /repos/{owner}/{repo}", ({ world, repo, user, body, show }) => {
    requireRole(repo, user, "admin");
    if (body.archived !== false) requireUnarchived(repo);
    if (body.default_branch) setDefaultBranch(repo, body.default_branch);
    if (body.name) renameRepo(world, repo, body.name);
    repo.archived = body.archived ?? repo.archived;
    repo.hasIssues = body.has_issues ?? repo.hasIssues;
    repo.description = body.description ?? repo.description;
    repo.private = body.private ?? (body.visibility ? body.visibility === "private" : repo.private);
    return ok(show.repository(repo));
  }),
  route("DELETE /repos/{owner}/{repo}", ({ world, repo, user }) => {
    requireRole(repo, user, "admin");
    world.repos.splice(world.repos.indexOf(repo), 1);
    Object.assign(repo, { private: true, roles: new Map() });
    return noContent;
  }),
  route("POST /repos/{owner}/{repo}/forks", ({ world, repo, user, body, show }) => {
    const owner = body.organization ? world.user(body.organization, "Organization") : user;
    const fork =
      world.repos.find((each) => each.parent === repo && each.owner === owner) ??
      createRepo(world, user, owner, { name: body.name ?? repo.name, private: repo.private, parent: repo });
    return { status: 202, body: show.repository(fork) };
  }),

  // The invitation is accepted at once.
  route("PUT /repos/{owner}/{repo}/collaborators/{username}", (call) => {
    const { permission = "push" } = call.body;
    requireRole(call.repo, call.user, "admin");
    call.repo.roles.set(call.world.user(call.param("username")), ROLE_NAMES[permission] ?? (permission as Role));
    return noContent;
  }),
  route("DELETE /repos/{owner}/{repo}/collaborators/{username}", (call) => {
    requireRole(call.repo, call.user, "admin");
    call.repo.roles.delete(call.world.user(call.param("username")));
    return noContent;
  }),
  route("GET /repos/{owner}/{repo}/collaborators/{username}/permission", (call) => {
    const { repo, show } = call;
    if (!can(repo, call.user, "write"))
      throw new Refusal(403, "Must have push access to view collaborator permission.");
    const user = call.world.users.get(call.param("username").toLowerCase());
    if (!user || user.deleted) notFound(`${call.param("username")} is not a user`);
    const role = roleOf(repo, user);
    const role_name = role === "none" ? "" : role;
    return ok({ permission: BASE_PERMISSIONS[role] ?? role, role_name, user: { ...show.user(user), role_name } });
  }),

  route("GET /repos/{owner}/{repo}/labels", (call) => call.page(call.repo.labels, call.show.label)),
  route("GET /repos/{owner}/{repo}/labels/{name}", (call) =>
    ok(call.show.label(findLabel(call.repo, call.param("name")) ?? notFound())),
  ),
  route("POST /repos/{owner}/{repo}/labels", ({ world, repo, user, body, show }) => {
    if (!can(repo, user, "write")) notFound();
    return created(show.label(createLabel(world, repo, body)));
  }),
  route("PATCH /repos/{owner}/{repo}/labels/{name}", (call) => {
    const label = labelToChange(call);
    editLabel(label, { ...call.body, name: call.body.new_name });
    return ok(call.show.label(label));
  }),
  route("DELETE /repos/{owner}/{repo}/labels/{name}", (call) => {
    deleteLabel(call.world, labelToChange(call));
    return noContent;
  }),

  route("GET /repos/{owner}/{repo}/branches", (call) => {
    const branches = [...call.repo.refs].filter(([ref]) => ref.startsWith("refs/heads/")).sort();
    return call.page(branches, ([ref, sha]) => ({
      name: ref.slice("refs/heads/".length),
      commit: { sha, url: `${call.show.repoApi(call.repo)}/commits/${sha}` },
      protected: false,
    }));
  }),
  route("DELETE /repos/{owner}/{repo}/git/refs/{ref}", (call) => {
    const { repo } = call;
    const ref = `refs/${call.param("ref")}`;
    requireRole(repo, call.user, "write");
    if (!repo.refs.has(ref)) throw new Refusal(422, "Reference does not exist");
    if (ref === `refs/heads/${repo.defaultBranch}`) throw new Refusal(422, "Cannot delete the default branch");
    moveRef(call.world, repo, call.caller, { ref, to: null, via: "api" });
    return noContent;
  }),
  route("GET /repos/{owner}/{repo}/contents/{path}", (call) => {
    const path = call.param("path");
    const { sha, type } = findObject(call.repo, `${call.query("ref") ?? "HEAD"}:${path}`) ?? notFound();
    if (type !== "blob") unimplemented("the contents of a folder");
    const content = Buffer.from(readBlob(call.repo, sha));
    const url = `${call.show.repoApi(call.repo)}/contents/${encodeURIComponent(path)}`;
    return ok({
      ...{ type: "file", name: path.split("/").at(-1), path, sha, size: content.length },
      ...{ encoding: "base64", content: content.toString("base64").replace(/.{1,60}/g, "$&\n") },
      ...{ url, git_url: null, html_url: null, download_url: null, _links: { self: url, git: null, html: null } },
    });
  }),
];
