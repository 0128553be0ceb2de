import type { Headers } from "undici";
import { fieldsOf, numberOf } from "../system/json-fields.ts";

const LIMIT_MESSAGE = /rate limit|abuse detection|submitted too quickly/i;

interface ErrorBody {
  message?: string;
  errors?: { type?: string; message?: string }[];
}

/** How long GitHub asks us to wait, or null if this answer is not a rate limit. `earlier` counts limits in a row. */
export function rateLimitWait(
  status: number,
  headers: Headers,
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

function isLimited(status: number, headers: Headers, { message = "", errors }: ErrorBody): boolean {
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
export class RateLimitUse {
  readonly #shares: Record<Resource, number> = { rest: 0, graphql: 0 };

  /** A query reports its own cost. A mutation cannot, and costs one point. */
  add(url: string, headers: Headers, json: unknown): void {
    const limit = Number(headers.get("x-ratelimit-limit")) || USUAL_LIMIT;
    const cost = numberOf(fieldsOf(fieldsOf(fieldsOf(json).data).rateLimit).cost) ?? 1;
    this.#shares[url.endsWith("/graphql") ? "graphql" : "rest"] += cost / limit;
  }

  /** The share of an hour's limit that was used since the last call, for whichever limit is nearer. */
  take(): number {
    const share = Math.max(this.#shares.rest, this.#shares.graphql);
    Object.assign(this.#shares, { rest: 0, graphql: 0 });
    return share;
  }
}
