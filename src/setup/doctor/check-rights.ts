// What GitHub says beforehand about ralph's writes: the token's scopes, and the rules on the branches.
import { readBranchRules } from "../../github/branch-rules.ts";
import { renderScopeFix } from "../../github/token-hints.ts";
import { readTokenScopes } from "../../github/token-scopes.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { describeError } from "../../system/user-error.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { type Check, fail, ok, warn } from "../check.ts";
import { planRuleChecks } from "./plan-rule-checks.ts";

const SAMPLE_BRANCH = "ralph/1-add-a-page";
const SCOPES = "Token's scopes";

/** `repos` share one token, which came from `source`. */
export async function checkScopes(
  repos: [RepoListing, ...RepoListing[]],
  source: string,
  isSsh: boolean,
): Promise<Check> {
  const [{ github, name }] = repos;
  const rehearse = `To try its rights, run: ralph doctor --rehearse ${name}`;
  const fix = (scope: string): string =>
    renderScopeFix(scope, { apiUrl: github.apiUrl, token: github.token(), source });
  try {
    const scopes = await readTokenScopes(github, name);
    if (!scopes) return ok(SCOPES, `GitHub lists none for this kind of token. ${rehearse}`);
    const listed = scopes.join(", ") || "none";
    const mayWrite = scopes.includes("repo") || (scopes.includes("public_repo") && repos.every((it) => !it.isPrivate));
    if (!mayWrite) return fail(SCOPES, `${listed}. Without \`repo\`, ralph can write nothing.`, fix("repo"));
    if (isSsh || scopes.includes("workflow")) return ok(SCOPES, listed);
    const effect = "Without `workflow`, GitHub refuses work that changes .github/workflows. You may want it so.";
    return warn(SCOPES, `${listed}. ${effect}`, fix("workflow"));
  } catch (error) {
    return warn(SCOPES, `they could not be read. ${describeError(error)}`, rehearse);
  }
}

export async function checkRules(repo: RepoRuntime, base: string, hasSignKey: boolean): Promise<Check[]> {
  const name = `${repo.name} rules`;
  const read = async (branch: string) => ({ name: branch, ...(await readBranchRules(repo.github, repo.name, branch)) });
  try {
    const { email } = repo.identity;
    return planRuleChecks({ name, base: await read(base), own: await read(SAMPLE_BRANCH), email, hasSignKey });
  } catch (error) {
    const fix = `To try a push, run: ralph doctor --rehearse ${repo.name}`;
    return [warn(name, `they could not be read. ${describeError(error)}`, fix)];
  }
}
