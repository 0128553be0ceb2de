import { type GitHub, repoParameters } from "./client.ts";

/** Fine-grained tokens, and those of apps. They have permissions, which GitHub does not list. */
const HAS_NO_SCOPES = /^(github_pat|ghs|ghu)_/;

/** The scopes of a classic token or of gh's. Null for a kind of token that has none. */
export async function readTokenScopes(github: GitHub, repo: string): Promise<string[] | null> {
  if (HAS_NO_SCOPES.test(github.token())) return null;
  const { headers } = await github.rest.repos.get(repoParameters(repo));
  return headers["x-oauth-scopes"]?.split(/[\s,]+/).filter(Boolean) ?? null;
}
