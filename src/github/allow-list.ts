// Every request that ralph may send. Nothing here can merge, arm auto-merge, or move a branch.

/** `read` and `write` can be sent again after a failure; `create` cannot, as it may have been stored. */
export type Effect = "read" | "write" | "create";

/** A mutation is allowed only as one of these exact texts. */
export const MUTATIONS = {
  addReaction: "mutation($id: ID!) { addReaction(input: {subjectId: $id, content: EYES}) { clientMutationId } }",
  pinIssue: "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { clientMutationId } }",
  unpinIssue: "mutation($id: ID!) { unpinIssue(input: {issueId: $id}) { clientMutationId } }",
  markReady: "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }",
} as const;

type Rule = [method: string, path: string, effect: Effect, bodyKeys?: string[]];

/** Below /repos/OWNER/REPO. `#` is a number and `*` one path segment. */
const REPO_RULES: Rule[] = [
  ["GET", "", "read"],
  ["GET", "/rules/branches/*", "read"],
  ["GET", "/rulesets/#", "read"],
  ["GET", "/collaborators/*/permission", "read"],
  ["GET", "/commits/*/status", "read"],
  ["GET", "/actions/runs", "read"],
  ["GET", "/actions/runs/#/jobs", "read"],
  ["GET", "/actions/jobs/#/logs", "read"],
  ["GET", "/check-runs/#/annotations", "read"],
  ["POST", "/actions/runs/#/rerun-failed-jobs", "create"],
  ["POST", "/labels", "write", ["name", "color", "description"]],
  ["POST", "/issues", "create", ["title", "body", "labels", "parent_issue_id"]],
  ["PATCH", "/issues/#", "write", ["body", "state"]],
  ["POST", "/issues/#/labels", "write", ["labels"]],
  ["DELETE", "/issues/#/labels/*", "write"],
  ["POST", "/issues/#/comments", "create", ["body"]],
  ["PATCH", "/issues/comments/#", "write", ["body"]],
  ["POST", "/pulls", "create", ["title", "body", "head", "base", "draft"]],
  ["PATCH", "/pulls/#", "write", ["title", "body", "state"]],
  ["POST", "/pulls/#/requested_reviewers", "write", ["reviewers"]],
  ["POST", "/pulls/#/comments/#/replies", "create", ["body"]],
];

/** Where pictures are uploaded. github.com and ghe.com have a host for that beside the API's. */
export function uploadsUrlOf(apiUrl: string): string {
  const { origin } = new URL(apiUrl);
  const root = origin.includes("//api.") ? origin.replace("//api.", "//uploads.") : `${origin}/api/uploads`;
  return `${root}/user-attachments/assets`;
}

/** What a request would do, or null if it is not allowed. */
export function classifyRequest(
  apiUrl: string,
  method: string,
  address: string,
  body: string | Buffer | undefined,
): Effect | null {
  const api = new URL(apiUrl);
  const url = new URL(address);
  if (Buffer.isBuffer(body))
    return method === "POST" && url.origin + url.pathname === uploadsUrlOf(apiUrl) ? "create" : null;
  if (url.origin !== api.origin) return null;
  const root = api.pathname.replace(/\/$/, "");
  const fields: Record<string, unknown> = body ? JSON.parse(body) : {};
  if (url.pathname === `${root.replace(/\/v3$/, "")}/graphql`)
    return method === "POST" ? classifyGraphql(fields.query) : null;
  if (!url.pathname.startsWith(root)) return null;
  // GitHub's own links and redirects name a repo by its id.
  const path = /^\/(?:repos\/[^/]+\/[^/]+|repositories\/\d+)(\/.*|)$/.exec(url.pathname.slice(root.length))?.[1];
  if (path === undefined) return null;
  // ralph closes what it opened, but never reopens anything.
  if ("state" in fields && fields.state !== "closed") return null;
  const rule = REPO_RULES.find(([verb, pattern]) => verb === method && matches(pattern, path));
  return rule && Object.keys(fields).every((key) => rule[3]?.includes(key)) ? rule[2] : null;
}

function classifyGraphql(document: unknown): Effect | null {
  if (typeof document !== "string") return null;
  if (Object.values<string>(MUTATIONS).includes(document)) return "write";
  // Names and text travel as variables, so this word has no innocent place in a query.
  return /^\s*query\b/.test(document) && !/\bmutation\b/.test(document) ? "read" : null;
}

function matches(pattern: string, path: string): boolean {
  return new RegExp(`^${pattern.replaceAll("*", "[^/]+").replaceAll("#", "\\d+")}$`).test(path);
}
