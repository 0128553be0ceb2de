import { GraphqlResponseError } from "@octokit/graphql";
import { Octokit } from "@octokit/rest";
import * as z from "zod";
import type { Environment } from "../system/program.ts";
import { describeError } from "../system/user-error.ts";
import { oneLine, truncate } from "../text/plain-text.ts";
import { GitHubError, isUncertain } from "./errors.ts";
import type { RateLimitUse } from "./rate-limit.ts";
import { RETRY_DELAYS_MS, Transport, type TransportOptions } from "./transport.ts";

type Variables = Record<string, unknown>;

export interface GraphqlError {
  type?: string;
  message: string;
  path?: (string | number)[];
}

interface PartialAnswer {
  data: Record<string, unknown>;
  errors: GraphqlError[];
}

const ignore = (): void => {};

const STATUS_OF_ERROR: Record<string, number> = {
  NOT_FOUND: 404,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  UNPROCESSABLE: 422,
  RESOURCE_LIMITS_EXCEEDED: 502,
};

/** One token's connection to GitHub. The requests themselves are functions, by subject, in the files beside this. */
export class GitHub {
  readonly apiUrl: string;
  readonly token: () => string;
  readonly env: Environment;
  /** Older GitHub Enterprise has no "blocked by", and rejects any query that asks for it. */
  knowsDependencies = true;
  /** The same goes for sub-issues, and for merge queues. */
  knowsSubIssues = true;
  knowsMergeQueue = true;
  /** By kind of query: how often its size had to be halved before GitHub answered it. */
  readonly halvings = new Map<string, number>();
  readonly spending: RateLimitUse;
  /** Octokit's REST methods and their paging. They throw a `GitHubError`, also for what the allow-list lacks. */
  readonly rest: Octokit["rest"];
  readonly paginate: Octokit["paginate"];
  readonly #transport: Transport;
  readonly #octokit: Octokit;

  constructor(options: TransportOptions) {
    this.apiUrl = options.apiUrl;
    this.token = options.token;
    this.env = options.env;
    this.#transport = new Transport(options);
    this.spending = this.#transport.spending;
    this.#octokit = new Octokit({
      baseUrl: options.apiUrl,
      userAgent: "ralph-nightly",
      request: this.#requestOptions(true),
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    });
    this.#octokit.hook.before("request", ({ headers }) => {
      headers["x-github-api-version"] = "2022-11-28";
    });
    this.#octokit.hook.error("request", rethrow);
    this.rest = this.#octokit.rest;
    this.paginate = this.#octokit.paginate;
  }

  /** A query or an allowed mutation that has to succeed whole. */
  async graphql<T>(document: string, variables: Variables, shape: z.ZodType<T>): Promise<T> {
    const { data, errors } = await this.queryPartial(() => document, variables);
    if (errors[0]) throw graphqlFailure(errors[0]);
    return parseReply(shape, data);
  }

  /** A query whose parts may fail alone. `document` is called again if the server turns out to lack a field. */
  async queryPartial(document: () => string, variables: Variables, { retry = true } = {}): Promise<PartialAnswer> {
    const asked = document();
    const query = asked.replace(/^\s*query\b[^{]*\{/, "$& rateLimit { cost }");
    try {
      const data = await this.#octokit.graphql(query, { ...variables, request: this.#requestOptions(retry) });
      return { data: parseReply(z.looseObject({}), data), errors: [] };
    } catch (error) {
      if (!(error instanceof GraphqlResponseError)) throw error;
      const errors = (error.errors ?? []) as GraphqlError[];
      // What came back beside this error has holes that look like things that do not exist.
      const overLimit = errors.find(({ type }) => type === "RESOURCE_LIMITS_EXCEEDED");
      if (overLimit) throw graphqlFailure(overLimit);
      if (error.data) return { data: error.data as Variables, errors };
      const lacks = (field: RegExp): boolean => errors.some(({ message }) => field.test(message));
      if (lacks(/["'](blockedBy|duplicateOf|issueDependenciesSummary)["']/)) this.knowsDependencies = false;
      if (lacks(/["'](subIssues|subIssuesSummary|parent)["']/)) this.knowsSubIssues = false;
      if (lacks(/["']isInMergeQueue["']/)) this.knowsMergeQueue = false;
      if (document() === asked) throw graphqlFailure(errors[0] ?? { message: "no data" });
      return this.queryPartial(document, variables, { retry });
    }
  }

  /** GitHub has no idempotency keys, and may store a write that it answers with 502. So look before trying again. */
  async createOnce<T>(create: () => Promise<T>, find: () => Promise<T | undefined>): Promise<T> {
    for (const delay of RETRY_DELAYS_MS) {
      try {
        return await create();
      } catch (error) {
        if (!isUncertain(error)) throw error;
      }
      await this.pause(delay);
      const stored = await find();
      if (stored !== undefined) return stored;
    }
    return create();
  }

  /** For an upload, which Octokit has no method for. Returns the reply's JSON. */
  async postBytes(url: string, data: Buffer): Promise<unknown> {
    const headers = { "content-type": "application/octet-stream" };
    return (await this.#octokit.request({ method: "POST", url, headers, data })).data;
  }

  pause(ms: number): Promise<void> {
    return this.#transport.pause(ms);
  }

  #requestOptions(retry: boolean): { fetch: (url: string, init: RequestInit) => Promise<unknown> } {
    return { fetch: (url, init) => this.#transport.fetch(url, init, retry) };
  }
}

export function parseReply<T>(shape: z.ZodType<T>, data: unknown): T {
  const result = shape.safeParse(data);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new GitHubError(`GitHub's answer has an unexpected shape (${issue?.path.join(".")}: ${issue?.message}).`, 0);
}

export function graphqlFailure({ type, message }: GraphqlError): GitHubError {
  return new GitHubError(`GitHub answered: ${truncate(oneLine(message), 300)}`, STATUS_OF_ERROR[type ?? ""] ?? 502);
}

/** The variables `owner` and `name` of a repo. */
export function repoVariables(repo: string): { owner: string; name: string } {
  const [owner = "", name = ""] = repo.split("/");
  return { owner, name };
}

/** The same for a REST method. */
export function repoParameters(repo: string): { owner: string; repo: string } {
  const { owner, name } = repoVariables(repo);
  return { owner, repo: name };
}

/** Octokit wraps whatever the transport throws in an error of its own, with status 500. */
function rethrow(error: unknown): never {
  if (error instanceof GitHubError) throw error;
  if (!(error instanceof Error) || !("status" in error)) throw error;
  if (error.cause instanceof Error && !("response" in error && error.response)) throw error.cause;
  const needs = (error as { response?: { headers: Record<string, string> } }).response?.headers[
    "x-accepted-github-permissions"
  ];
  const message = truncate(oneLine(describeError(error).replace(/ - https?:\/\/\S+$/, "")), 400);
  const fix = error.status === 403 && needs ? ` The token needs: ${needs}.` : "";
  throw new GitHubError(`GitHub answered ${error.status}: ${message}${fix}`, Number(error.status), error);
}
