import { createHash } from "node:crypto";
import {
  errorReply,
  type Incoming,
  jsonReply,
  type Prepared,
  parseBody,
  type Reply,
  withHeaders,
} from "../exchange.ts";
import { limitHeaders, primaryLimitReply, type RateLimits, spend } from "../rate-limits.ts";
import { can, requireUnarchived } from "../world/access.ts";
import type { Caller, Repo } from "../world/model.ts";
import { notFound, Refusal, unimplemented } from "../world/refusal.ts";
import { fullName, sameName, type World } from "../world/world.ts";
import { actionRoutes } from "./actions.ts";
import { branchRoutes } from "./branches.ts";
import { type Answer, Call, type Route } from "./call.ts";
import { commentRoutes } from "./comments.ts";
import { issueRoutes } from "./issues.ts";
import { operationOf, replyMismatch, requestMismatch } from "./openapi.ts";
import { pullRoutes } from "./pulls.ts";
import { repoRoutes } from "./repos.ts";

const ROUTES = [...repoRoutes, ...branchRoutes, ...issueRoutes, ...commentRoutes, ...pullRoutes, ...actionRoutes].map(
  (route) => ({
    ...route,
    pattern: new RegExp(`^${route.name.replace(/\{(\w+)\}/g, (_, name) => `(?<${name}>${patternOf(name)})`)}/?$`),
  }),
);
const ALLOWED_WHEN_ARCHIVED = ["PATCH /repos/{owner}/{repo}", "POST /repos/{owner}/{repo}/forks"];

function patternOf(parameter: string): string {
  if (/_(id|number)$/.test(parameter)) return String.raw`\d+`;
  return ["ref", "branch", "path"].includes(parameter) ? ".+" : "[^/]+";
}

export function prepareRest(world: World, limits: RateLimits, incoming: Incoming): Prepared {
  const { method, url, caller } = incoming;
  const prefix = url.pathname.startsWith("/api/v3/") ? "/api/v3" : "";
  const path = url.pathname.slice(prefix.length);
  const byName = path.replace(/^\/repositories\/(\d+)/, (_, id) => {
    const repo = world.repos.find((each) => each.id === Number(id));
    return `/repos/${repo ? fullName(repo) : "-/-"}`;
  });
  const route = ROUTES.find(({ pattern }) => pattern.test(`${method} ${byName}`));
  const params = { ...route?.pattern.exec(`${method} ${byName}`)?.groups };
  const body = parseBody(incoming.body);
  const apiRoot = world.origin + prefix;

  function answer(): Reply {
    if (!route) unimplemented(`the route ${method} ${path}`);
    if (method !== "GET" && !caller) throw new Refusal(401, "Requires authentication");
    const name = params.repo && `${params.owner}/${params.repo}`;
    const repo = name ? world.findRepo(name) : undefined;
    if (name && !(repo && can(repo, caller?.user, "read"))) notFound();
    if (name && repo && !sameName(name, fullName(repo))) return redirect(route, repo, apiRoot, byName + url.search);
    if (repo && method !== "GET" && !ALLOWED_WHEN_ARCHIVED.includes(route.name)) requireUnarchived(repo);
    if (typeof body === "string") throw new Refusal(400, "Problems parsing JSON");
    const mismatch = requestMismatch(route.name, body);
    if (mismatch) throw new Refusal(422, `Invalid request.\n\n${mismatch}`);
    const call = new Call({ world, limits, caller, url, apiRoot, repo }, params, body ?? {});
    return checked(route, call, url, route.handle(call));
  }

  function perform(): Reply {
    if (incoming.headers.authorization && !caller) return errorReply(401, "Bad credentials");
    const allowance = limits.of(caller, "core");
    const free = path === "/rate_limit";
    if (allowance.remaining === 0 && !free) return primaryLimitReply("core", allowance.reset);
    const reply = conditional(incoming, orRefusal(answer));
    if (reply.status !== 304 && !free) spend(allowance, 1);
    return withHeaders(reply, { ...limitHeaders(allowance, "core"), ...scopeHeader(caller) });
  }
  return { kind: "rest", path, route: route?.name ?? `${method} ${path}`, body, write: method !== "GET", perform };
}

function checked(route: Route, call: Call, url: URL, { status, body, headers = {} }: Answer): Reply {
  const ignored = operationOf(route.name).query.find((name) => url.searchParams.has(name) && !call.queryRead.has(name));
  if (ignored) unimplemented(`the parameter ${ignored} of ${route.name}`);
  const mismatch = replyMismatch(route.name, status, body);
  if (mismatch) throw new Error(`The reply to ${route.name} breaks GitHub's description: ${mismatch}`);
  return body === undefined ? { status, headers, body: "" } : jsonReply(status, body, headers);
}

function orRefusal(answer: () => Reply): Reply {
  try {
    return answer();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return withHeaders(errorReply(error.status, error.message, error.errors), error.headers);
  }
}

/** Adding labels is described as answering 301, which a client replays as a GET that looks like success. */
function redirect({ name }: Route, repo: Repo, apiRoot: string, path: string): Reply {
  const permanent = /^GET |^POST .*\{issue_number\}\/labels$/.test(name);
  const location = apiRoot + path.replace(/^\/repos\/[^/]+\/[^/?]+/, `/repositories/${repo.id}`);
  return jsonReply(permanent ? 301 : 307, { message: "Moved Permanently", url: location }, { location });
}

function conditional({ method, headers }: Incoming, reply: Reply): Reply {
  if (method !== "GET" || reply.status !== 200) return reply;
  const tag = `"${createHash("sha256").update(reply.body).digest("hex")}"`;
  const etag = `W/${tag}`;
  return headers["if-none-match"]?.includes(tag)
    ? { status: 304, headers: { etag }, body: "" }
    : withHeaders(reply, { etag });
}

function scopeHeader(caller: Caller | null): Record<string, string> {
  return caller && !caller.token.fineGrained ? { "x-oauth-scopes": caller.token.scopes.join(", ") } : {};
}
