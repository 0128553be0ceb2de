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
