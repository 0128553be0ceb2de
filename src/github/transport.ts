import { setTimeout as sleep } from "node:timers/promises";
import { type Headers, Response } from "undici";
import { startDeadline } from "../system/deadline.ts";
import { type HttpRequest, sendRequest } from "../system/http.ts";
import type { Log } from "../system/log.ts";
import type { Environment } from "../system/program.ts";
import { describeError } from "../system/user-error.ts";
import { classifyRequest, type Effect } from "./allow-list.ts";
import { GitHubError, RateLimitError } from "./errors.ts";
import { RateLimitUse, rateLimitWait } from "./rate-limit.ts";

export const RETRY_DELAYS_MS: readonly number[] = [500, 2000, 5000];
const TIMEOUT_MS = 30_000;
/** A longer rate limit ends the run instead of holding it. */
const LONGEST_WAIT_MS = 5 * 60_000;
const MOST_WAITS = 4;
/** Job logs can be huge, and only their end is read. */
const LOG_TAIL_BYTES = 256 * 1024;

export interface TransportOptions {
  apiUrl: string;
  /** Asked for each request, because a token in a file may be replaced during a run. */
  token(): string;
  writeGapMs: number;
  /** For its proxy variables. */
  env: Environment;
  signal: AbortSignal;
  now(): number;
  log: Log;
}

/** A reply that has been read to its end. */
interface Reply {
  status: number;
  headers: Headers;
  /** All of JSON, and the end of anything else. */
  text: string;
  json: unknown;
}

/** The one way out to GitHub's API: the allow-list, timeouts, whole replies, retries and rate limits. */
export class Transport {
  readonly spending = new RateLimitUse();
  readonly #options: TransportOptions;
  #nextWriteAt = 0;

  constructor(options: TransportOptions) {
    this.#options = options;
  }

  /** A `fetch` for Octokit. Without `retry`, a failure is the caller's to deal with. */
  async fetch(url: string, init: RequestInit, retry: boolean): Promise<Response> {
    const request = {
      method: init.method ?? "GET",
      url,
      headers: init.headers as Record<string, string>,
      body: typeof init.body === "string" || Buffer.isBuffer(init.body) ? init.body : undefined,
    };
    const effect = this.#allow(request);
    const delays = retry && effect !== "create" ? [...RETRY_DELAYS_MS] : [];
    for (;;) {
      const reply = await this.#sendWithinLimits(request, effect).catch((error: unknown) => {
        if (error instanceof GitHubError && error.status === 0 && delays.length > 0) return null;
        throw error;
      });
      if (reply && (reply.status < 500 || delays.length === 0)) return asResponse(url, reply);
      await this.pause(delays.shift() ?? 0);
    }
  }

  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.#options.signal }).catch((error: unknown) => {
      throw new GitHubError("ralph was stopped while it waited for GitHub.", 499, error);
    });
  }

  #allow({ method, url, body }: HttpRequest): Effect {
    const effect = classifyRequest(this.#options.apiUrl, method, url, body);
    if (effect) return effect;
    throw new GitHubError(`ralph refused to send ${method} ${url}: it is not on the allow-list.`, 400);
  }

  async #sendWithinLimits(request: HttpRequest, effect: Effect): Promise<Reply> {
    const { now, log, writeGapMs } = this.#options;
    for (let waits = 0; ; waits++) {
      if (effect !== "read" && writeGapMs > 0) {
        // Not the wall clock, which may be set back.
        const turn = Math.max(performance.now(), this.#nextWriteAt);
        this.#nextWriteAt = turn + writeGapMs;
        await this.pause(Math.max(0, turn - performance.now()));
      }
      const reply = await this.#follow(request);
      const wait = rateLimitWait(reply.status, reply.headers, reply.json, now(), waits);
      if (wait === null) return reply;
      if (wait > LONGEST_WAIT_MS || waits >= MOST_WAITS) throw new RateLimitError(now() + Math.max(wait, 60_000));
      log.warn(`GitHub's rate limit was reached; waiting ${Math.ceil(wait / 1000)} s`);
      await this.pause(wait);
    }
  }

  /** A moved POST is sent again as a POST. Replayed as a GET, it would look like success. */
  async #follow(first: HttpRequest): Promise<Reply> {
    let request = {
      ...first,
      headers: { ...first.headers, authorization: `Bearer ${this.#options.token()}` },
    } as HttpRequest;
    for (let hops = 0; hops < 4; hops++) {
      const reply = await this.#send(request);
      const location = reply.status >= 300 && reply.status < 400 ? reply.headers.get("location") : null;
      if (!location) return reply;
      request = { ...request, url: new URL(location, request.url).href };
      // A job's log is served from a signed address, which gets no token.
      if (first.url.endsWith("/logs") && first.method === "GET" && reply.status === 302) request.headers = {};
      else this.#allow(request);
    }
    throw new GitHubError(`GitHub redirected ${first.method} ${first.url} in a circle.`, 310);
  }

  async #send(request: HttpRequest): Promise<Reply> {
    const { method, url } = request;
    const { env, signal, log } = this.#options;
    const deadline = startDeadline(TIMEOUT_MS, signal);
    try {
      const reply = await readReply(await sendRequest(request, env, deadline.signal));
      this.spending.add(url, reply.headers, reply.json);
      log.debug({ method, path: new URL(url).pathname, status: reply.status }, "GitHub request");
      return reply;
    } catch (error) {
      const stopped = signal.aborted ? "ralph was stopped" : "no answer in 30 s";
      const cause = deadline.signal.aborted ? stopped : describeError(error) || "no connection";
      throw new GitHubError(`No whole answer came from ${new URL(url).host} (${cause}).`, 0, error);
    } finally {
      deadline.clear();
    }
  }
}

/** Octokit's paging reads `url`, which only `fetch` itself sets. */
function asResponse(url: string, { text, status, headers }: Reply): Response {
  return Object.defineProperty(new Response(text || null, { status, headers }), "url", { value: url });
}

/** Octokit takes JSON that was cut off for an empty reply, so it is parsed here first, and throws. */
async function readReply(response: Response): Promise<Reply> {
  const { status, headers } = response;
  if (headers.get("content-type")?.includes("json")) {
    const text = await response.text();
    return { status, headers, text, json: text || status === 200 ? JSON.parse(text) : null };
  }
  let end = Buffer.alloc(0);
  for await (const chunk of response.body ?? []) end = Buffer.concat([end, chunk]).subarray(-LOG_TAIL_BYTES);
  return { status, headers, text: end.toString(), json: null };
}
