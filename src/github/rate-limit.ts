import type { ReplyHeaders } from "./http.ts";

const LIMIT_MESSAGE = /rate limit|abuse detection|submitted too quickly/i;

interface ErrorBody {
  message?: string;
  errors?: { type?: string; message?: string }[];
}

/** How long GitHub asks us to wait, or null if this answer is not a rate limit. `earlier` counts limits in a row. */
export function rateLimitWait(
  status: number,
  headers: ReplyHeaders,
  json: unknown,
  now: number,
  earlier: number,
): number | null {
  if (!isLimited(status, headers, (json ?? {}) as ErrorBody)) return null;
  const retryAfter = Number(headers.get("retry-after") ?? Number.NaN);
  if (retryAfter >= 0) return retryAfter * 1000;
  const reset = Number(headers.get("x-ratelimit-reset") ?? Number.NaN);
  if (headers.get("x-ratelimit-remaining") === "0" && reset > 0) return Math.max(0, reset * 1000 - now) + 1000;
  return 60_000 * 2 ** earlier;
}

function isLimited(status: number, headers: ReplyHeaders, { message = "", errors }: ErrorBody): boolean {
  if (status === 429) return true;
  // GraphQL reports both kinds of limit with a 200.
  const listed = Array.isArray(errors) ? errors : [];
  if (listed.some((error) => /^RATE_LIMIT/.test(error.type ?? "") || LIMIT_MESSAGE.test(error.message ?? "")))
    return true;
  if (status !== 403 && status !== 200) return false;
  if (LIMIT_MESSAGE.test(message)) return true;
  return status === 403 && (headers.has("retry-after") || headers.get("x-ratelimit-remaining") === "0");
}

/** GitHub's limits are separate for these two. */
type Resource = "rest" | "graphql";

const USUAL_LIMIT = 5000;

/** What one token's requests have used of GitHub's hourly limits. The reply's own count includes the owner's other tools. */
export class Spending {
  readonly #shares: Record<Resource, number> = { rest: 0, graphql: 0 };

  add(url: string, body: string | undefined, replyHeaders: ReplyHeaders): void {
    const limit = Number(replyHeaders.get("x-ratelimit-limit")) || USUAL_LIMIT;
    if (url.endsWith("/graphql") && body) this.#shares.graphql += pointsOf(JSON.parse(body)) / limit;
    else this.#shares.rest += 1 / limit;
  }

  /** The share of an hour's limit that was used since the last call, for whichever limit is nearer. */
  take(): number {
    const share = Math.max(this.#shares.rest, this.#shares.graphql);
    Object.assign(this.#shares, { rest: 0, graphql: 0 });
    return share;
  }
}

/** GitHub's formula: each connection counts once for every parent that it can have, and a hundred make a point. */
function pointsOf({ query, variables = {} }: { query: string; variables?: { ids?: unknown[] } }): number {
  const code = query.replace(/"(?:[^"\\]|\\.)*"/g, '""');
  const parents = [1];
  let connections = 0;
  for (const [token, parameters = "", fragment] of code.matchAll(/\(([^()]*)\)\s*\{|fragment (\w+)[^{]*\{|[{}]/g)) {
    const above = parents.at(-1) ?? 1;
    const pageSize = Number(/\b(?:first|last): (\d+)/.exec(parameters)?.[1] ?? 0);
    if (pageSize > 0) connections += above;
    if (token === "}") parents.pop();
    else if (fragment) parents.push(code.split(`...${fragment}`).length - 1);
    else parents.push(above * (pageSize || (parameters.startsWith("ids:") ? (variables.ids?.length ?? 1) : 1)));
  }
  return Math.max(1, Math.round(connections / 100));
}
