import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { TLSSocket } from "node:tls";
import { fileURLToPath } from "node:url";
import { freshUsage, isExhausted, type Usage, usageBody, usageHeaders } from "./account.ts";
import { makeCertificate } from "./certificate.ts";
import { Script } from "./script.ts";
import {
  apiError,
  type Failure,
  loginExpired,
  planLimit,
  type RecordedSession,
  type Reply,
  say,
  type Turn,
} from "./turns.ts";
import { isProbe, promptOf, sendFailure, sendJson, sendReply, sessionIdOf, toolResultsOf } from "./wire.ts";

const near = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const REAL_CLAUDE = realpathSync(near("../../../node_modules/.bin/claude"));
export const FAKE_CLAUDE = near("fake-claude.cjs");
export const TOKEN = "sk-ant-oat01-made-up-for-tests";

const SCOPES = ["user:inference", "user:profile"];
const certificate = makeCertificate();

export async function startModel(): Promise<ScriptedModel> {
  const model = new ScriptedModel();
  await model.listen();
  return model;
}

/** Anthropic's service on loopback: the Messages API, and a proxy that answers for every host and forwards nothing. */
export class ScriptedModel {
  url = "";
  readonly usage: Usage = freshUsage();
  /** The agent sessions so far. A sub-agent counts as one; usage probes do not. */
  readonly sessions: RecordedSession[] = [];
  readonly counts = { probes: 0, usageReads: 0, refreshes: 0 };
  /** The `host:port` of each tunnel that was asked of it as a proxy. */
  readonly tunnels: string[] = [];
  /** False makes the service refuse every token, and its renewal. */
  loggedIn = true;
  /** False makes the token endpoint answer 503. */
  isRenewalUp = true;

  readonly #server = createServer((request, response) => this.#serve(request, response));
  readonly #sockets = new Set<Socket>();
  readonly #folder = mkdtempSync(join(tmpdir(), "ralph-model-"));
  readonly #queued: Turn[][] = [];
  readonly #playing = new Map<string, { session: RecordedSession; script: Script }>();
  readonly #mistakes: string[] = [];
  #fallback: (prompt: string) => Turn[] | undefined = () => undefined;

  /** Scripts the next session that has no script yet. */
  queue(...turns: (Turn | Turn[])[]): void {
    this.#queued.push(turns.flat());
  }

  /** Scripts every session for which none is queued. */
  answer(script: (prompt: string) => Turn[] | undefined): void {
    this.#fallback = script;
  }

  /** Queued sessions that have not started. */
  get unplayed(): number {
    return this.#queued.length;
  }

  /** The variables that point Claude Code here. Add PATH and a scratch HOME. Without the token it needs `storeLogin`. */
  environment({ token = true } = {}): Record<string, string> {
    return {
      ANTHROPIC_BASE_URL: this.url,
      HTTPS_PROXY: this.url,
      HTTP_PROXY: this.url,
      NO_PROXY: "127.0.0.1,localhost",
      NODE_EXTRA_CA_CERTS: join(this.#folder, "certificate.pem"),
      CLAUDE_CODE_MAX_RETRIES: "0",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      ...(token ? { CLAUDE_CODE_OAUTH_TOKEN: TOKEN } : {}),
    };
  }

  /**
   * Writes a login into a Claude config folder, such as HOME/.claude, and returns its file.
   * `expired` is about the access token, which can be renewed until `endsAt`.
   */
  storeLogin(folder: string, { expired = false, endsAt = undefined } = {}): string {
    const claudeAiOauth = {
      accessToken: "sk-ant-oat01-stored-for-tests",
      refreshToken: "sk-ant-ort01-stored-for-tests",
      expiresAt: Date.now() + (expired ? -1 : 8) * 3_600_000,
      refreshTokenExpiresAt: endsAt,
      scopes: SCOPES,
      subscriptionType: "max",
    };
    const file = join(folder, ".credentials.json");
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, JSON.stringify({ claudeAiOauth }), { mode: 0o600 });
    return file;
  }

  async listen(): Promise<void> {
    writeFileSync(join(this.#folder, "certificate.pem"), certificate.cert);
    this.#server.on("connection", (socket) => {
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    });
    this.#server.on("connect", (request, socket: Socket) => {
      this.tunnels.push(request.url);
      socket.on("error", () => {}).write("HTTP/1.1 200 Connection Established\r\n\r\n");
      this.#server.emit("connection", new TLSSocket(socket, { isServer: true, ...certificate }));
    });
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Throws if a session had no script, or a callback turn threw. */
  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
    rmSync(this.#folder, { recursive: true, force: true });
    if (this.#mistakes.length > 0) throw new Error(this.#mistakes.splice(0).join("\n"));
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const path = request.url?.split("?")[0];
    try {
      if (path === "/v1/messages") await this.#serveMessage(JSON.parse(body), request, response);
      else if (path === "/api/oauth/usage") this.#serveUsage(response);
      else if (path === "/v1/oauth/token") this.#serveRefresh(response);
      // WebFetch asks this before each new host.
      else if (path === "/api/web/domain_info") sendJson(response, 200, { can_fetch: true });
      else sendFailure(response, apiError(404, "not_found_error", "Not found"));
    } catch (error) {
      this.#mistakes.push(String(error.stack ?? error));
      sendFailure(response, apiError(400, "invalid_request_error", `The scripted model failed: ${error}`));
    }
  }

  async #serveMessage(body, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const key = request.headers["x-api-key"] as string | undefined;
    if (isProbe(body)) this.counts.probes++;
    const exhausted = !key && isExhausted(this.usage);
    let turn: Reply | Failure;
    if (!this.loggedIn) turn = loginExpired();
    else if (exhausted && !this.usage.extraUsage) turn = planLimit();
    else if (isProbe(body)) turn = say("ok");
    else turn = await this.#play(body, key ?? request.headers.authorization?.replace("Bearer ", "") ?? "");

    if (turn.kind === "failure") {
      sendFailure(response, turn, turn.planLimit && usageHeaders(this.usage, "refused", turn.planLimit.resetsAt));
    } else {
      const state = turn.paidAs ?? (exhausted ? "extra-usage" : "allowed");
      sendReply(response, body.model, turn, key ? {} : usageHeaders(this.usage, state));
    }
  }

  #play(body, credential: string): Promise<Reply | Failure> {
    const prompt = promptOf(body);
    // A sub-agent shares its parent's session id, and has a prompt of its own.
    const id = `${sessionIdOf(body)} ${prompt}`;
    const { session, script } = this.#playing.get(id) ?? this.#begin(id, prompt, body.model);
    session.requests.push(body);
    const seen = JSON.stringify([body.system, body.messages]);
    return script.next(Object.assign(session, { credential, seen, toolResults: toolResultsOf(body) }));
  }

  #begin(id: string, prompt: string, model: string) {
    const turns = this.#queued.shift() ?? this.#fallback(prompt);
    if (!turns) throw new Error(`A session started that has no script. Its prompt: ${prompt.slice(0, 2000)}`);
    const session = { prompt, model, requests: [], credential: "", toolResults: [], seen: "" };
    const playing = { session, script: new Script(turns) };
    this.sessions.push(session);
    this.#playing.set(id, playing);
    return playing;
  }

  #serveUsage(response: ServerResponse): void {
    this.counts.usageReads++;
    const status = this.loggedIn ? this.usage.endpointStatus : 401;
    if (status === 200) sendJson(response, 200, usageBody(this.usage));
    else sendFailure(response, apiError(status, status === 429 ? "rate_limit_error" : "permission_error", "Refused"));
  }

  #serveRefresh(response: ServerResponse): void {
    if (!this.isRenewalUp) {
      sendFailure(response, apiError(503, "api_error", "Service unavailable"));
      return;
    }
    const serial = ++this.counts.refreshes;
    const renewed = {
      access_token: `sk-ant-oat01-renewed-${serial}`,
      refresh_token: `sk-ant-ort01-renewed-${serial}`,
      expires_in: 28_800,
      scope: SCOPES.join(" "),
    };
    sendJson(response, this.loggedIn ? 200 : 400, this.loggedIn ? renewed : { error: "invalid_grant" });
  }
}
