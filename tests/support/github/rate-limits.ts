import { errorReply, jsonReply, type Reply, withHeaders } from "./exchange.ts";
import type { Caller } from "./world/model.ts";

export type Resource = "core" | "graphql" | "search";
export type Allowance = { limit: number; used: number; remaining: number; reset: number };

const LIMIT = 5000;
const SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";

export class RateLimits {
  readonly #allowances = new Map<string, Allowance>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** The live record for this hour. The website does not draw on the API's allowance, so neither does a person. */
  of(caller: Caller | null, resource: Resource): Allowance {
    const key = `${caller?.user.id} ${resource}`;
    const seconds = Math.floor(this.#now() / 1000);
    const fresh = { limit: LIMIT, used: 0, remaining: LIMIT, reset: seconds + 3600 };
    if (caller?.byPerson) return fresh;
    if ((this.#allowances.get(key)?.reset ?? 0) <= seconds) this.#allowances.set(key, fresh);
    return this.#allowances.get(key) ?? fresh;
  }
}

export function spend(allowance: Allowance, points: number): void {
  allowance.used += points;
  allowance.remaining = Math.max(0, allowance.limit - allowance.used);
}

export function limitHeaders(allowance: Allowance, resource: Resource): Record<string, string> {
  const entries = Object.entries({ ...allowance, resource });
  return Object.fromEntries(entries.map(([name, value]) => [`x-ratelimit-${name}`, String(value)]));
}

export function primaryLimitReply(resource: Resource, reset: number, status?: number, type = "RATE_LIMITED"): Reply {
  const message = "API rate limit exceeded for user ID 1.";
  const reply =
    resource === "graphql"
      ? jsonReply(status ?? 200, { errors: [{ type, message }] })
      : errorReply(status ?? 403, message);
  return withHeaders(reply, limitHeaders({ limit: LIMIT, used: LIMIT, remaining: 0, reset }, resource));
}

export function secondaryLimitReply(resource: Resource, retryAfter: number | null, status = 403): Reply {
  const asData = resource === "graphql" && status === 200;
  const reply = asData ? jsonReply(200, { errors: [{ message: SECONDARY }] }) : errorReply(status, SECONDARY);
  const headers = limitHeaders({ limit: LIMIT, used: 1, remaining: LIMIT - 1, reset: 0 }, resource);
  delete headers["x-ratelimit-reset"];
  return withHeaders(reply, retryAfter === null ? headers : { ...headers, "retry-after": String(retryAfter) });
}
