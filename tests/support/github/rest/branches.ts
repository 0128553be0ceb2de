import { requireRole } from "../world/access.ts";
import { readCommit } from "../world/history.ts";
import { renameBranch } from "../world/refs.ts";
import { notFound } from "../world/refusal.ts";
import { rulesFor } from "../world/repos.ts";
import { fullName } from "../world/world.ts";
import { type Call, created, ok, route } from "./call.ts";
import type { Schemas } from "./repo-shapes.ts";

function commitShape({ world, repo, show }: Call, sha: string): Schemas["commit"] {
  const { tree, parents, author, committer, message } = readCommit(repo, sha);
  const link = (kind: string, id: string) => ({ sha: id, url: `${show.repoApi(repo)}/${kind}/${id}` });
  const { url } = link("commits", sha);
  return {
    ...{ sha, url, node_id: `C_${repo.id}_${sha}`, author: null, committer: null },
    ...{ html_url: `${world.repoUrl(repo)}/commit/${sha}`, comments_url: `${url}/comments` },
    commit: { url, author, committer, message, comment_count: 0, tree: link("git/trees", tree) },
    parents: parents.map((parent) => link("commits", parent)),
  };
}

export const branchRoutes = [
  route("POST /repos/{owner}/{repo}/branches/{branch}/rename", (call) => {
    const { world, repo, caller } = call;
    const [from, name] = [call.param("branch"), call.body.new_name];
    requireRole(repo, caller.user, from === repo.defaultBranch ? "admin" : "write");
    const commit = commitShape(call, renameBranch(world, repo, caller, from, name));
    const self = `${call.show.repoApi(repo)}/branches/${name}`;
    return created({
      ...{ name, commit, _links: { self, html: `${world.repoUrl(repo)}/tree/${name}` } },
      ...{ protected: false, protection: { enabled: false }, protection_url: `${self}/protection` },
    });
  }),
  // The branch need not exist.
  route("GET /repos/{owner}/{repo}/rules/branches/{branch}", (call) => {
    const source = { ruleset_source_type: "Repository", ruleset_source: fullName(call.repo), ruleset_id: call.repo.id };
    return call.page(rulesFor(call.repo, `refs/heads/${call.param("branch")}`), (type) => ({ type, ...source }));
  }),
  route("GET /repos/{owner}/{repo}/rulesets/{ruleset_id}", (call) => {
    const { repo } = call;
    if (!repo.ruleset || call.param("ruleset_id") !== String(repo.id)) notFound();
    return ok({
      ...{ id: repo.id, name: "Branches", target: "branch", enforcement: "active" },
      ...{ source_type: "Repository", source: fullName(repo) },
      current_user_can_bypass: repo.ruleset.bypassedBy?.includes(call.user) ? "always" : "never",
    });
  }),
];
