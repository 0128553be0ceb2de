import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createBareRepo, writeHead, writeRef } from "./bare-repo.ts";
import type { Label, Repo, User } from "./model.ts";
import { invalid, Refusal } from "./refusal.ts";
import { branchTip, fullName, sameName, type World } from "./world.ts";

const DEFAULT_LABELS = ["bug", "documentation", "duplicate", "enhancement", "question", "wontfix"];

type RepoOptions = { name: string; private?: boolean; description?: string; parent?: Repo };

export function createRepo(world: World, creator: User, owner: User, options: RepoOptions): Repo {
  const { parent = null } = options;
  const name = freeName(world, owner, options.name);
  mkdirSync(world.dir, { recursive: true });
  const repo = world.register<Repo>({
    kind: "repo",
    ...world.identity("R"),
    owner,
    name,
    formerNames: [],
    description: options.description ?? null,
    dir: mkdtempSync(join(world.dir, `${owner.login}-${name}-`)),
    refs: new Map(parent?.refs),
    defaultBranch: parent?.defaultBranch ?? "main",
    parent,
    roles: new Map([[creator, "admin"]]),
    private: options.private ?? false,
    archived: false,
    hasIssues: !parent,
    hasPullRequests: true,
    draftsSupported: true,
    autoClose: true,
    ruleset: null,
    labels: [],
    issues: [],
    statuses: [],
    checkRuns: [],
    workflowRuns: [],
    workflows: [],
    headLag: null,
    createdAt: world.timestamp(),
    pushedAt: world.timestamp(),
  });
  createBareRepo(repo.dir, repo.defaultBranch, parent?.dir);
  for (const [ref, sha] of repo.refs) writeRef(repo.dir, ref, sha);
  for (const label of DEFAULT_LABELS) createLabel(world, repo, { name: label });
  world.repos.push(repo);
  return repo;
}

function freeName(world: World, owner: User, wanted: string): string {
  const name = wanted.replace(/[^\w.-]+/g, "-");
  if (world.repos.some((repo) => repo.owner === owner && sameName(repo.name, name))) {
    const message = "name already exists on this account";
    throw new Refusal(422, "Repository creation failed.", [
      { resource: "Repository", code: "custom", field: "name", message },
    ]);
  }
  return name;
}

export function renameRepo(world: World, repo: Repo, wanted: string): void {
  const name = sameName(repo.name, wanted) ? wanted : freeName(world, repo.owner, wanted);
  repo.formerNames.push(fullName(repo));
  repo.name = name;
}

export function setDefaultBranch(repo: Repo, branch: string): void {
  if (!branchTip(repo, branch)) {
    invalid("Repository", { field: "default_branch", code: "invalid", message: `The branch ${branch} was not found.` });
  }
  repo.defaultBranch = branch;
  writeHead(repo.dir, branch);
}

export function findLabel(repo: Repo, name: string): Label | undefined {
  return repo.labels.find((label) => sameName(label.name, name));
}

export function createLabel(
  world: World,
  repo: Repo,
  { name, color = "ededed", description }: { name: string; color?: string; description?: string },
): Label {
  if (findLabel(repo, name)) invalid("Label", { code: "already_exists", field: "name" });
  if (!name.trim() || name.length > 50) invalid("Label", { code: "invalid", field: "name" });
  if (!/^[0-9a-f]{6}$/i.test(color)) invalid("Label", { code: "invalid", field: "color" });
  if (description && description.length > 100) {
    invalid("Label", { field: "description", message: "description is too long (maximum is 100 characters)" });
  }
  const label: Label = { kind: "label", ...world.identity("LA"), repo, name, color, description: description ?? null };
  repo.labels.push(label);
  return world.register(label);
}
