// Classic branch protection. Only an admin sees the rules themselves; others get empty lists, and no error.
import { can, requirePermission } from "../world/access.ts";
import type { Protection, Repo } from "../world/model.ts";
import { enforcedProtection, protectionOf } from "../world/repos.ts";
import type { Sight, View } from "./resolve.ts";

export function protectionViews({ caller }: Sight, repo: Repo, protections: Protection[]): View[] {
  requirePermission(caller, "administration=read");
  if (!can(repo, caller.user, "admin")) return [];
  return protections.map(({ pattern, requiresSignatures, isAdminEnforced }) => ({
    ...{ id: `BPR_${repo.id}_${pattern}`, pattern, isAdminEnforced, requiresCommitSignatures: requiresSignatures },
    ...{ blocksCreations: false, lockBranch: false, restrictsPushes: false, requiresLinearHistory: false },
    ...{ requiresApprovingReviews: false, requiresStatusChecks: false, requiresDeployments: false },
  }));
}

export function refProtectionFields(sight: Sight, repo: Repo, ref: string): View {
  const [protection, enforced] = [protectionOf(repo, ref), enforcedProtection(repo, ref, sight.caller.user)];
  return {
    branchProtectionRule: () => protectionViews(sight, repo, protection ? [protection] : [])[0] ?? null,
    refUpdateRule: enforced ? { pattern: enforced.pattern, requiresSignatures: enforced.requiresSignatures } : null,
  };
}
