import type { Caller, Issue, Permission, Repo, Role, User } from "./model.ts";
import { Refusal } from "./refusal.ts";

const ROLES: Role[] = ["none", "read", "triage", "write", "maintain", "admin"];

export function roleOf(repo: Repo, user: User | undefined): Role {
  if (user?.type === "Bot") return "none";
  return (user && repo.roles.get(user)) ?? (repo.private ? "none" : "read");
}

/** A bot acts as an app installed everywhere: it can write, yet it is nobody's collaborator. */
export function can(repo: Repo, user: User | undefined, needed: Role): boolean {
  return ROLES.indexOf(user?.type === "Bot" ? "write" : roleOf(repo, user)) >= ROLES.indexOf(needed);
}

export function requireRole(repo: Repo, user: User, needed: Role): void {
  if (!can(repo, user, needed)) throw new Refusal(403, `Must have ${needed} access to the repository.`);
}

export function requireAuthorOr(needed: Role, repo: Repo, user: User, author: User): void {
  if (user !== author) requireRole(repo, user, needed);
}

export function requireUnarchived(repo: Repo): void {
  if (repo.archived) throw new Refusal(403, "Repository was archived so is read-only.");
}

export function requireUnlocked(issue: Issue, user: User): void {
  if (issue.locked && !can(issue.repo, user, "write")) {
    throw new Refusal(403, "Unable to create comment because issue is locked.");
  }
}

export function requireChecksAccess(caller: Caller | null): void {
  if (caller?.token.fineGrained) refuseToken(caller, "checks=read");
}

export function requirePermission(caller: Caller, permission: Permission): void {
  if (caller.token.lacks.includes(permission)) refuseToken(caller, permission);
}

function refuseToken({ user }: Caller, permission: string): never {
  const message = `Resource not accessible by ${user.type === "Bot" ? "integration" : "personal access token"}`;
  throw new Refusal(403, message, undefined, { "x-accepted-github-permissions": permission });
}

/** A relationship, not a permission: a reader is a COLLABORATOR too. */
export function associationOf(repo: Repo, user: User): "OWNER" | "MEMBER" | "COLLABORATOR" | "NONE" {
  if (repo.owner === user) return "OWNER";
  if (!repo.roles.has(user)) return "NONE";
  return repo.owner.type === "Organization" ? "MEMBER" : "COLLABORATOR";
}
