import type { BranchRule, BranchRules, RulePattern } from "../../github/branch-rules.ts";
import { type Check, fail, ok, warn } from "../check.ts";

interface RuleFacts {
  /** The name of the checks. */
  name: string;
  base: { name: string } & BranchRules;
  /** A branch such as ralph would push. */
  own: { name: string } & BranchRules;
  /** The address in ralph's commits. */
  email: string;
  hasSignKey: boolean;
}

const SET_KEY =
  "Make an ssh key with no passphrase, add it to your GitHub account as a signing key, and name its file in github.sign_key.";
const EXEMPT = "Exclude ralph/* branches from it, in the repo's settings.";

/** What each of these rules refuses, whatever the commits hold. */
const REFUSED: Record<string, string> = {
  creation: "it restricts new branches",
  update: "it restricts updates",
  pull_request: "it takes changes only through a pull request",
  merge_queue: "it takes changes only through a merge queue",
  required_status_checks: "it requires checks to pass before a push",
  required_deployments: "it requires a deployment before a push",
  workflows: "it requires workflows to pass before a push",
  code_scanning: "it requires the results of code scanning before a push",
};

/** What would keep ralph from pushing its branches, or the owner from merging them. */
export function planRuleChecks(facts: RuleFacts): Check[] {
  const { name, base, own } = facts;
  const findings = [
    ...base.rules.flatMap((rule) => checkMerging(rule, facts) ?? []),
    ...own.rules.flatMap((rule) => (rule.canBypass ? [] : (checkPushing(rule, facts) ?? []))),
  ];
  if (findings.length > 0) return findings;
  const limit = base.isComplete && own.isComplete ? "" : "; classic branch protection is partly hidden from this token";
  return [ok(name, `none found that would refuse ralph's pushes to ralph/*, or its commits in ${base.name}${limit}`)];
}

/** A rule on the base lets the push through, and blocks the merge. */
function checkMerging({ type, source, canBypass }: BranchRule, { name, base, hasSignKey }: RuleFacts): Check | null {
  if (type !== "required_signatures" || hasSignKey) return null;
  const problem = `${source} requires signed commits on ${base.name}, and github.sign_key is not set`;
  return canBypass
    ? warn(name, `${problem}, so you can merge ralph's pull requests only by bypassing it.`, SET_KEY)
    : fail(name, `${problem}, so ralph's pull requests cannot be merged.`, SET_KEY);
}

function checkPushing(rule: BranchRule, facts: RuleFacts): Check | null {
  const refusal = planRefusal(rule, facts);
  if (!refusal) return null;
  const { why, fix = EXEMPT, isCertain } = refusal;
  return isCertain && rule.canBypass === false
    ? fail(facts.name, `${rule.source} refuses pushes to ralph/*: ${why}.`, fix)
    : warn(facts.name, `${rule.source} may refuse pushes to ralph/*: ${why}.`, fix);
}

interface Refusal {
  why: string;
  fix?: string;
  /** False if it depends on the work, or on a pattern that ralph cannot evaluate. */
  isCertain: boolean;
}

function planRefusal({ type, pattern }: BranchRule, { own, email, hasSignKey }: RuleFacts): Refusal | null {
  switch (type) {
    case "required_signatures":
      return hasSignKey
        ? null
        : { why: "it requires signed commits, and github.sign_key is not set", fix: SET_KEY, isCertain: true };
    case "required_linear_history":
      return { why: "it forbids merge commits, with which ralph resolves conflicts", isCertain: false };
    case "branch_name_pattern":
      return planMismatch("a branch's name", own.name, pattern);
    case "commit_message_pattern":
      return planMismatch("each commit message", null, pattern, "State that form in the repo's CLAUDE.md.");
    case "commit_author_email_pattern":
    case "committer_email_pattern":
      return planMismatch("the address in a commit", email, pattern, "Set git's user.email to an address that fits.");
    default:
      return REFUSED[type] ? { why: REFUSED[type], isCertain: true } : null;
  }
}

const VERBS: Record<string, string> = { starts_with: "start with", ends_with: "end with", contains: "contain" };

/** `value` is null if it is not known yet. */
function planMismatch(
  subject: string,
  value: string | null,
  rule: RulePattern | undefined,
  fix = EXEMPT,
): Refusal | null {
  if (!rule) return null;
  const isMatch = value === null ? null : matches(value, rule);
  if (isMatch === !rule.negate) return null;
  const why = `${subject} must ${rule.negate ? "not " : ""}${VERBS[rule.operator] ?? "match"} "${rule.pattern}"`;
  return { why, fix, isCertain: isMatch !== null };
}

/** Null for a regular expression that JavaScript cannot read. GitHub's dialect differs a little. */
function matches(value: string, { operator, pattern }: RulePattern): boolean | null {
  if (operator === "starts_with") return value.startsWith(pattern);
  if (operator === "ends_with") return value.endsWith(pattern);
  if (operator === "contains") return value.includes(pattern);
  try {
    // Without the `u` flag, GitHub's \A and \z would be taken for letters.
    return new RegExp(pattern, "u").test(value);
  } catch {
    return null;
  }
}
