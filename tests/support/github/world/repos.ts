import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { can } from "./access.ts";
import { createBareRepo, writeHead, writeRef } from "./bare-repo.ts";
import type { Label, Protection, Repo, Rule, User } from "./model.ts";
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
    actionsMayOpenPulls: true,
    ruleset: null,
    protections: [],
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

export function rulesFor({ ruleset }: Repo, ref: string): Rule[] {
  return ruleset && ref.search(ruleset.refs) >= 0 ? (ruleset.rules ?? ["creation", "update", "deletion"]) : [];
}

export function protectionOf(repo: Repo, ref: string): Protection | undefined {
  return repo.protections.find(({ pattern }) =>
    new RegExp(`^refs/heads/${pattern.replace(/\*+/g, "[^/]*")}$`).test(ref),
  );
}

/** The branch's protection, unless it exempts admins and the user is one. */
export function enforcedProtection(repo: Repo, ref: string, user: User): Protection | undefined {
  const protection = protectionOf(repo, ref);
  return protection?.isAdminEnforced || !can(repo, user, "admin") ? protection : undefined;
}

export function findLabel(repo: Repo, name: string): Label | undefined {
  return repo.labels.find((label) => sameName(label.name, name));
}

type LabelFields = Pick<Label, "name" | "color" | "description">;

function checkLabel(repo: Repo, { name, color, description }: LabelFields, self?: Label): void {
  if (findLabel(repo, name) && findLabel(repo, name) !== self)
    invalid("Label", { code: "already_exists", field: "name" });
  if (!name.trim() || name.length > 50) invalid("Label", { code: "invalid", field: "name" });
  if (!/^[0-9a-f]{6}$/i.test(color)) invalid("Label", { code: "invalid", field: "color" });
  if (description && description.length > 100) {
    invalid("Label", { field: "description", message: "description is too long (maximum is 100 characters)" });
  }
}

export function createLabel(
  world: World,
  repo: Repo,
  { name, color = "ededed", description = null }: Partial<LabelFields> & { name: string },
): Label {
  checkLabel(repo, { name, color, description });
  const label: Label = { kind: "label", ...world.identity("LA"), repo, name, color, description };
  repo.labels.push(label);
  return world.register(label);
}

/** Issues keep the label, and its past events show the new name. */
export function editLabel(label: Label, change: Partial<LabelFields>): void {
  const { name = label.name, color = label.color, description = label.description } = change;
  checkLabel(label.repo, { name, color, description }, label);
  Object.assign(label, { name, color, description });
}

/** Issues lose the label without an event, and its past events stay. */
export function deleteLabel(world: World, label: Label): void {
  for (const holder of [label.repo, ...label.repo.issues])
    holder.labels = holder.labels.filter((each) => each !== label);
  world.nodes.delete(label.nodeId);
}
