// How the owner gets a token with the right rights, or adds a right to the one that ralph uses.

import { quoteForShell } from "../text/plain-text.ts";
import { webUrlOf } from "./web-url.ts";

/** Links to GitHub's two forms, filled in. The rights are named too, since not every GitHub fills them in. */
export function renderTokenForms(apiUrl: string, repos: readonly string[]): string {
  const [owner, ...otherOwners] = new Set(repos.map((name) => name.split("/")[0]?.toLowerCase()));
  const fields = new URLSearchParams({
    name: "ralph",
    ...(owner && otherOwners.length === 0 && { target_name: owner }),
    // The form's own default is 30 days.
    expires_in: "365",
    ...{ contents: "write", issues: "write", pull_requests: "write", actions: "read", statuses: "read" },
  });
  const settings = `${webUrlOf(apiUrl)}/settings`;
  return [
    "Make a fine-grained token for your repos, with write access to Contents, Issues and Pull requests, and read access to Actions and Commit statuses:",
    `  ${settings}/personal-access-tokens/new?${fields}`,
    "Or make a classic token with the `repo` scope, which also serves for repos of several owners:",
    `  ${settings}/tokens/new?description=ralph&scopes=repo`,
    "If ralph may change .github/workflows, add write access to Workflows, or the `workflow` scope.",
  ].join("\n");
}

/** How to add a scope to `token`. `source` is a file, a variable's name, or "gh auth token". */
export function renderScopeFix(
  scope: string,
  { apiUrl, token, source }: { apiUrl: string; token: string; source: string },
): string {
  const web = webUrlOf(apiUrl);
  // A classic token keeps its value when its scopes change. gh's is replaced by another, so each copy must be made again.
  if (token.startsWith("ghp_")) return `Open the token at ${web}/settings/tokens, and tick \`${scope}\`.`;
  const { host } = new URL(web);
  const [refresh, print] = [`gh auth refresh -h ${host} -s ${scope}`, `gh auth token -h ${host}`];
  if (source.startsWith("/")) return `Run: ${refresh} && ${print} > ${quoteForShell(source)}`;
  if (source.startsWith("gh ")) return `Run: ${refresh}`;
  return `With ${source} unset, run \`${refresh}\`. Then set ${source} to what \`${print}\` prints.`;
}
