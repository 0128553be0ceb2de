import { errorReply, jsonReply, type LoggedRequest, type Prepared, type Reply, textReply } from "./exchange.ts";
import { primaryLimitReply, secondaryLimitReply } from "./rate-limits.ts";

/** A string is a request's `route`; a pattern is tried on `METHOD path`; an object lists fields that must be equal. */
export type Match =
  | string
  | RegExp
  | Partial<Pick<LoggedRequest, "kind" | "method" | "path" | "route" | "login" | "write">>
  | ((request: LoggedRequest) => boolean);

type Failure =
  /** Nothing is stored. */
  | { kind: "answer"; status: number; body?: unknown; headers?: Record<string, string> }
  /** The request takes effect, and is answered with 502. */
  | { kind: "store-then-fail"; status?: number }
  /** The request takes effect, and the connection closes half-way through the reply's body. */
  | { kind: "cut" }
  | { kind: "reset" | "hang"; stored?: boolean }
  /** REST answers 403 unless told 429; GraphQL answers 200. The limit resets in `seconds` (60). */
  | { kind: "primary-limit"; seconds?: number; status?: number; type?: "RATE_LIMITED" | "RATE_LIMIT" }
  /** 403, unless told 429 or, for GraphQL, 200. `seconds` (60) is the retry-after header; null leaves it out. */
  | { kind: "secondary-limit"; seconds?: number | null; status?: number };
/** `before` runs before the request takes effect; `after` runs after that, but before the answer is sent. */
type Callback = { kind: "before" | "after"; run: (request: LoggedRequest) => unknown };
export type Action = Failure | Callback;

export type Interception = {
  /** The requests that it applied to. */
  hits: LoggedRequest[];
  /** Settles at the first of them. */
  reached: Promise<LoggedRequest>;
  remove: () => void;
};
export type Ending = { kind: "send" | "cut"; reply: Reply } | { kind: "reset" | "hang" };

type Rule = { match: Match; action: Action; times: number; skip: number; hit: (request: LoggedRequest) => void };

export class Faults {
  readonly #rules = new Set<Rule>();

  /** Applies to the next `times` matching requests, after letting `skip` pass. Never to a person's. */
  intercept(match: Match, action: Action, { times = 1, skip = 0 } = {}): Interception {
    const hits: LoggedRequest[] = [];
    const rule: Rule = { match, action, times, skip, hit: () => {} };
    const reached = new Promise<LoggedRequest>((resolve) => {
      rule.hit = (request) => {
        hits.push(request);
        resolve(request);
      };
    });
    this.#rules.add(rule);
    return { hits, reached, remove: () => void this.#rules.delete(rule) };
  }

  clear(): void {
    this.#rules.clear();
  }

  /** Every matching callback applies, but only the first failure: the next waits for the next request. */
  take(request: LoggedRequest): Action[] {
    const actions: Action[] = [];
    for (const rule of this.#rules) {
      if (rule.times <= 0 || (isFailure(rule.action) && actions.some(isFailure))) continue;
      if (!matches(rule.match, request) || rule.skip-- > 0) continue;
      rule.times--;
      rule.hit(request);
      actions.push(rule.action);
    }
    return actions;
  }
}

function isFailure(action: Action): action is Failure {
  return action.kind !== "before" && action.kind !== "after";
}

function matches(match: Match, request: LoggedRequest): boolean {
  if (typeof match === "function") return match(request);
  if (typeof match === "string") return match === request.route;
  if (match instanceof RegExp) return `${request.method} ${request.path}`.search(match) >= 0;
  return Object.entries(match).every(([field, value]) => request[field as keyof LoggedRequest] === value);
}

export async function performWith(
  actions: Action[],
  request: LoggedRequest,
  perform: Prepared["perform"],
  now: () => number,
): Promise<Ending> {
  const callBack = async (moment: Callback["kind"]) => {
    for (const action of actions) if (action.kind === moment) await action.run(request);
  };
  const store = async () => {
    const reply = await perform();
    await callBack("after");
    return reply;
  };
  await callBack("before");
  const failure = actions.find(isFailure);
  const resource = request.kind === "graphql" ? "graphql" : "core";
  switch (failure?.kind) {
    case undefined:
      return { kind: "send", reply: await store() };
    case "answer":
      return { kind: "send", reply: cannedReply(failure) };
    case "store-then-fail":
      await store();
      return { kind: "send", reply: errorReply(failure.status ?? 502, "Server Error") };
    case "cut":
      return { kind: "cut", reply: await store() };
    case "reset":
    case "hang":
      if (failure.stored) await store();
      return { kind: failure.kind };
    case "primary-limit": {
      const reset = Math.floor(now() / 1000) + (failure.seconds ?? 60);
      return { kind: "send", reply: primaryLimitReply(resource, reset, failure.status, failure.type) };
    }
    case "secondary-limit": {
      const { seconds = 60, status } = failure;
      return { kind: "send", reply: secondaryLimitReply(resource, seconds, status) };
    }
  }
}

function cannedReply({ status, body, headers }: Extract<Failure, { kind: "answer" }>): Reply {
  if (typeof body === "string") return textReply(status, body, headers);
  return jsonReply(status, body ?? { message: status >= 500 ? "Server Error" : "Refused" }, headers);
}
