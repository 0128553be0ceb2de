import type { operations, paths } from "@octokit/openapi-types";
import type { RateLimits } from "../rate-limits.ts";
import { can } from "../world/access.ts";
import type { Caller, Issue, Pull, Repo, User } from "../world/model.ts";
import { notFound, Refusal } from "../world/refusal.ts";
import { isPull, type World } from "../world/world.ts";
import { type Shapes, shapesFor } from "./shapes.ts";

type OperationOf<R> = R extends `${infer M} ${infer P extends keyof paths}`
  ? paths[P][Lowercase<M> & keyof paths[P]]
  : operations[keyof operations];
type BodyOf<R> =
  OperationOf<R> extends { requestBody?: { content: { "application/json": infer Body } } } ? NonNullable<Body> : never;

export type Answer = { status: number; body?: unknown; headers?: Record<string, string> };
export type Route = { name: string; handle: (call: Call) => Answer };

/** scripts/extract-openapi finds the routes by these calls. */
export function route<R extends string>(name: R, handle: (call: Call<BodyOf<R>>) => Answer): Route {
  return { name, handle: handle as Route["handle"] };
}

export const ok = (body: unknown): Answer => ({ status: 200, body });
export const created = (body: unknown): Answer => ({ status: 201, body });
export const noContent: Answer = { status: 204 };

type Parts = { world: World; limits: RateLimits; caller: Caller | null; url: URL; apiRoot: string; repo?: Repo };

/** One REST request, as a handler sees it. */
export class Call<Body = unknown> {
  readonly world: World;
  readonly limits: RateLimits;
  readonly viewer: Caller | null;
  readonly show: Shapes;
  readonly body: Body;
  /** A filter that was sent but never read is one that the stand-in lacks. */
  readonly queryRead = new Set<string>();
  readonly #parts: Parts;
  readonly #params: Record<string, string>;

  constructor(parts: Parts, params: Record<string, string>, body: Body) {
    this.#parts = parts;
    this.#params = params;
    this.world = parts.world;
    this.limits = parts.limits;
    this.viewer = parts.caller;
    this.body = body;
    this.show = shapesFor(parts.world, parts.apiRoot, parts.caller?.user);
  }

  get caller(): Caller {
    if (!this.viewer) throw new Refusal(401, "Requires authentication");
    return this.viewer;
  }

  get user(): User {
    return this.caller.user;
  }

  get repo(): Repo {
    return this.#parts.repo ?? notFound();
  }

  get issue(): Issue {
    const number = Number(this.#params.issue_number ?? this.#params.pull_number);
    const issue = this.repo.issues.find((each) => each.number === number) ?? notFound();
    if (issue.gone?.kind === "deleted") throw new Refusal(410, "This issue was deleted");
    if (!issue.pull && !this.repo.hasIssues) throw new Refusal(410, "Issues are disabled for this repo");
    if (!issue.gone) return issue;
    const { to } = issue.gone;
    if (!this.#parts.url.pathname.endsWith(`/issues/${number}`) || !can(to.repo, this.viewer?.user, "read")) notFound();
    const location = `${this.#parts.apiRoot}/repositories/${to.repo.id}/issues/${to.number}`;
    throw new Refusal(301, "Moved Permanently", undefined, { location });
  }

  get pull(): Pull {
    const { issue } = this;
    return isPull(issue) ? issue : notFound();
  }

  param(name: string): string {
    try {
      return decodeURIComponent(this.#params[name] ?? "");
    } catch {
      return notFound();
    }
  }

  /** The item whose id is the path parameter. */
  pick<T extends { id: number }>(items: T[], name: string): T {
    return items.find(({ id }) => String(id) === this.param(name)) ?? notFound();
  }

  query(name: string): string | undefined {
    this.queryRead.add(name);
    return this.#parts.url.searchParams.get(name) ?? undefined;
  }

  /** One page of `items`, with its Link header. */
  page<T>(items: T[], show: (item: T) => unknown, wrap = (shown: unknown[]): unknown => shown): Answer {
    const size = Math.min(100, Math.max(1, Number(this.query("per_page")) || 30));
    const page = Math.max(1, Number(this.query("page")) || 1);
    const last = Math.max(1, Math.ceil(items.length / size));
    const relations = { ...(page < last && { next: page + 1, last }), ...(page > 1 && { prev: page - 1, first: 1 }) };
    const link = Object.entries(relations).map(([rel, number]) => `<${this.#pageUrl(number)}>; rel="${rel}"`);
    const body = wrap(items.slice((page - 1) * size, page * size).map((item) => show(item)));
    return { status: 200, body, headers: link.length > 0 ? { link: link.join(", ") } : {} };
  }

  #pageUrl(page: number): string {
    const url = new URL(this.#parts.url);
    url.pathname = url.pathname.replace(
      /^((?:\/api\/v3)?)\/repos\/[^/]+\/[^/]+/,
      `$1/repositories/${this.#parts.repo?.id}`,
    );
    url.searchParams.set("page", String(page));
    return url.href;
  }
}
