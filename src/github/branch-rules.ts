// GitHub has two systems of rules for branches, and both apply at once: rulesets, and classic branch protection.
import picomatch from "picomatch";
import * as z from "zod";
import { type GitHub, parseReply, repoParameters, repoVariables } from "./client.ts";
import { bestEffort, hasStatus } from "./errors.ts";
import { throwUnlessHidden } from "./paging.ts";
import { nodes } from "./shapes.ts";

const patternShape = z.object({ operator: z.string(), pattern: z.string(), negate: z.boolean().optional() });
export type RulePattern = z.infer<typeof patternShape>;

export interface BranchRule {
  /** GitHub's name for it in a ruleset, such as `required_signatures`. Classic protection is given the same names. */
  type: string;
  /** Where the owner finds it, such as `the ruleset "Releases"`. */
  source: string;
  /** Whether the token's account is exempt from it. Null if GitHub does not say. */
  canBypass: boolean | null;
  /** For a rule on a name, an address or a message. */
  pattern?: RulePattern | undefined;
}

export interface BranchRules {
  rules: BranchRule[];
  /** False if the branch may have classic protection that the token cannot read. */
  isComplete: boolean;
}

/** The rules that apply to a branch, which need not exist yet. */
export async function readBranchRules(github: GitHub, repo: string, branch: string): Promise<BranchRules> {
  const fromRulesets = await readRulesets(github, repo, branch);
  const { rules, isComplete } = await readProtection(github, repo, branch);
  return { rules: [...fromRulesets, ...rules], isComplete };
}

const listedRule = z.object({
  type: z.string(),
  ruleset_id: z.number().optional(),
  parameters: z.unknown().optional(),
});

async function readRulesets(github: GitHub, repo: string, branch: string): Promise<BranchRule[]> {
  const request = { ...repoParameters(repo), branch, per_page: 100 };
  const answer = await github.paginate(github.rest.repos.getBranchRules, request).catch((error: unknown) => {
    // An older GitHub Enterprise has no rulesets, and neither has a private repo on the free plan.
    if (hasStatus(error, 404) || (hasStatus(error, 403) && error.message.includes("Upgrade to GitHub"))) return [];
    throw error;
  });
  const listed = parseReply(z.array(listedRule), answer);
  const rules: BranchRule[] = [];
  for (const id of new Set(listed.map((rule) => rule.ruleset_id))) {
    const ruleset = await readRuleset(github, repo, id);
    for (const { type, parameters } of listed.filter((rule) => rule.ruleset_id === id))
      rules.push({ type, ...ruleset, pattern: patternShape.safeParse(parameters).data });
  }
  return rules;
}

async function readRuleset(
  github: GitHub,
  repo: string,
  id?: number,
): Promise<Pick<BranchRule, "source" | "canBypass">> {
  const reply = id && (await bestEffort(github.rest.repos.getRepoRuleset({ ...repoParameters(repo), ruleset_id: id })));
  if (!reply) return { source: "a ruleset", canBypass: null };
  const shape = z.object({ name: z.string(), current_user_can_bypass: z.string().optional() });
  const { name, current_user_can_bypass: bypass } = parseReply(shape, reply.data);
  return { source: `the ruleset "${name}"`, canBypass: bypass ? ["always", "exempt"].includes(bypass) : null };
}

/** The switches of classic protection, each with the rule of a ruleset that has the same effect. */
const SWITCHES = {
  requiresCommitSignatures: "required_signatures",
  requiresApprovingReviews: "pull_request",
  requiresStatusChecks: "required_status_checks",
  requiresDeployments: "required_deployments",
  requiresLinearHistory: "required_linear_history",
  lockBranch: "update",
} as const;

const PROTECTIONS = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { viewerPermission
  branchProtectionRules(first: 100) { nodes { pattern isAdminEnforced ${Object.keys(SWITCHES).join(" ")} } } } }`;

const protections = z
  .object({
    viewerPermission: z.string().nullable(),
    branchProtectionRules: nodes(z.looseObject({ pattern: z.string(), isAdminEnforced: z.boolean() })).nullable(),
  })
  .nullable();

/** Only an admin may read these rules, and with a fine-grained token only if that has the right to. */
async function readProtection(github: GitHub, repo: string, branch: string): Promise<BranchRules> {
  const { data, errors } = await github.queryPartial(() => PROTECTIONS, repoVariables(repo));
  throwUnlessHidden(errors);
  const answer = parseReply(protections, data.repository);
  const all = answer?.viewerPermission === "ADMIN" && errors.length === 0 ? answer.branchProtectionRules : null;
  if (!all) return { rules: await readEnforcedProtection(github, repo, branch), isComplete: false };
  // One rule applies: that with the branch's very name, or else the oldest that matches.
  const rule = all.find(({ pattern }) => pattern === branch) ?? all.find(({ pattern }) => covers(pattern, branch));
  if (!rule) return { rules: [], isComplete: true };
  const about = { source: describeProtection(rule.pattern), canBypass: !rule.isAdminEnforced };
  const rules = Object.entries(SWITCHES).flatMap(([field, type]) => (rule[field] ? { type, ...about } : []));
  return { rules, isComplete: true };
}

const ENFORCED = `query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: $name) {
  ref(qualifiedName: $ref) { refUpdateRule { pattern requiresSignatures } } } }`;

const updateRule = z.object({ pattern: z.string(), requiresSignatures: z.boolean() }).nullable();
const enforced = z.object({ ref: z.object({ refUpdateRule: updateRule }).nullable() }).nullable();

/** Anyone may ask whether a branch that exists needs their commits signed. */
async function readEnforcedProtection(github: GitHub, repo: string, branch: string): Promise<BranchRule[]> {
  const variables = { ...repoVariables(repo), ref: `refs/heads/${branch}` };
  const { data, errors } = await github.queryPartial(() => ENFORCED, variables);
  throwUnlessHidden(errors);
  const rule = parseReply(enforced, data.repository)?.ref?.refUpdateRule;
  if (!rule?.requiresSignatures) return [];
  return [{ type: SWITCHES.requiresCommitSignatures, source: describeProtection(rule.pattern), canBypass: false }];
}

function describeProtection(pattern: string): string {
  return `the branch protection for "${pattern}"`;
}

/** In GitHub's patterns, two stars reach across slashes only if a slash follows them. */
function covers(pattern: string, branch: string): boolean {
  return picomatch([pattern.replace(/\*\*(?!\/)/g, "*")], { dot: true })(branch);
}
