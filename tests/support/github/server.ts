import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { errorReply, type Incoming, type LoggedRequest, PERSON_AGENT, type Prepared } from "./exchange.ts";
import { type Ending, Faults, performWith } from "./faults.ts";
import { prepareGit } from "./git-http.ts";
import { prepareGraphql } from "./graphql/execute.ts";
import { RateLimits } from "./rate-limits.ts";
import { prepareLogDownload } from "./rest/actions.ts";
import { prepareRest } from "./rest/dispatch.ts";
import { prepareUpload } from "./uploads.ts";
import type { Caller } from "./world/model.ts";
import { Unimplemented } from "./world/refusal.ts";
import type { World } from "./world/world.ts";

/** Takes each request through authentication, the log, any faults, and the protocol that it speaks. */
export class Gateway {
  readonly requests: LoggedRequest[] = [];
  readonly problems: string[] = [];
  readonly faults = new Faults();
  readonly closing = new AbortController();
  readonly #world: World;
  readonly #limits: RateLimits;

  constructor(world: World) {
    this.#world = world;
    this.#limits = new RateLimits(world.now);
  }

  async handle(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(message).catch(() => null);
    if (!body) return;
    const { method = "GET", headers } = message;
    const url = new URL(this.#world.origin + message.url);
    const byPerson = headers["user-agent"] === PERSON_AGENT;
    const incoming = { method, url, headers, body, caller: this.#authenticate(headers.authorization, byPerson) };
    let request: LoggedRequest | undefined;
    let ending: Ending;
    try {
      const { perform, isChallenge, ...understood } = this.#prepare(incoming);
      const who = { login: incoming.caller?.user.login ?? null, byPerson };
      request = { method, ...understood, query: Object.fromEntries(url.searchParams), headers, ...who, status: null };
      this.requests.push(request);
      const actions = byPerson || isChallenge ? [] : this.faults.take(request);
      const counted = () => {
        this.#world.requestNumber++;
        this.#world.later.beforeRequest(understood.kind !== "git" && !understood.write && !byPerson);
        return perform();
      };
      ending = await performWith(actions, request, counted, this.#world.now);
    } catch (error) {
      ending = this.#complain(`${method} ${url.pathname}`, error);
    }
    if (request && "reply" in ending) request.status = ending.reply.status;
    deliver(ending, response, this.#world.now());
  }

  #prepare(incoming: Incoming): Prepared {
    return (
      prepareGit(this.#world, incoming, this.closing.signal) ??
      prepareLogDownload(this.#world, incoming) ??
      prepareUpload(this.#world, incoming) ??
      prepareGraphql(this.#world, this.#limits, incoming) ??
      prepareRest(this.#world, this.#limits, incoming)
    );
  }

  #authenticate(header: string | undefined, byPerson: boolean): Caller | null {
    const [scheme = "", value = ""] = header?.split(" ") ?? [];
    const basic = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":") : undefined;
    const token = basic ? basic[1] || basic[0] : /^(token|bearer)$/i.test(scheme) && value;
    const login = /^token-([a-z\d][\w-]*(?:\[bot\])?)$/i.exec(token || "")?.[1];
    const caller = login ? this.#world.caller(login, byPerson) : null;
    return caller && !caller.token.revoked && !caller.user.deleted ? caller : null;
  }

  #complain(what: string, error: unknown): Ending {
    if (this.closing.signal.aborted) return { kind: "reset" };
    const known = error instanceof Unimplemented;
    const problem = `${what}: ${known ? error.message : error instanceof Error ? error.stack : error}`;
    this.problems.push(problem);
    return { kind: "send", reply: errorReply(known ? 501 : 500, problem) };
  }
}

function deliver(ending: Ending, response: ServerResponse, now: number): void {
  if (!("reply" in ending)) {
    if (ending.kind === "reset" && !response.socket?.destroyed) response.socket?.resetAndDestroy();
    return;
  }
  const { status, headers } = ending.reply;
  const body = Buffer.from(ending.reply.body);
  response.writeHead(status, { date: new Date(now).toUTCString(), ...headers, "content-length": body.length });
  if (ending.kind === "send") response.end(body);
  else if (body.length === 0) response.destroy();
  else response.write(body.subarray(0, body.length >> 1), () => response.socket?.end());
}
