import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { type Incoming, type Prepared, type Reply, textReply } from "./exchange.ts";
import { parseUpdates, refusePush } from "./push-rules.ts";
import { can } from "./world/access.ts";
import { GIT_ENV, readRef } from "./world/bare-repo.ts";
import { refMoved } from "./world/refs.ts";
import { fullName, type World } from "./world/world.ts";

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

export function prepareGit(world: World, incoming: Incoming, signal: AbortSignal): Prepared | undefined {
  const { url, headers, caller } = incoming;
  const [, name, action] = GIT_PATH.exec(url.pathname) ?? [];
  if (!name || !action) return undefined;
  const body = headers["content-encoding"] === "gzip" ? gunzipSync(incoming.body) : incoming.body;
  const pushing = (url.searchParams.get("service") ?? action) === "git-receive-pack";
  const push = action === "git-receive-pack" ? parseUpdates(body) : undefined;
  const updates = push?.updates ?? [];
  const write = updates.length > 0;
  const fetchRoute = action === "info/refs" ? "git fetch" : "git fetch data";
  const route = write ? "git push" : pushing ? "git push refs" : fetchRoute;
  const isChallenge = !caller && (pushing || world.findRepo(name)?.private !== false);

  async function perform(): Promise<Reply> {
    if (isChallenge || (headers.authorization && !caller)) return challenge();
    const repo = world.findRepo(name as string);
    if (!repo || !can(repo, caller?.user, "read")) return textReply(404, "Repository not found.\n");
    if (pushing && !can(repo, caller?.user, "write")) {
      return textReply(403, `Permission to ${fullName(repo)}.git denied to ${caller?.user.login}.\n`);
    }
    if (pushing && repo.archived) return textReply(403, "This repository was archived so it is read-only.\n");
    const refusal = push && caller && refusePush(repo, caller, push);
    if (refusal) return refusal;
    const service = pushing ? "receive-pack" : "upload-pack";
    const serve = action === "info/refs" ? advertiseRefs : exchangePack;
    const reply = await serve({
      dir: repo.dir,
      service,
      protocol: String(headers["git-protocol"] ?? ""),
      body,
      signal,
    });
    for (const { ref, to } of updates) {
      if (caller && readRef(repo.dir, ref) === to) refMoved(world, repo, caller, { ref, to, via: "push" });
    }
    return reply;
  }
  return { kind: "git", path: url.pathname, route, body: write ? { updates } : undefined, write, isChallenge, perform };
}

function challenge(): Reply {
  const message = "Invalid username or token. Password authentication is not supported for Git operations.\n";
  return textReply(401, message, { "www-authenticate": 'Basic realm="GitHub"' });
}

interface GitRequest {
  dir: string;
  service: "upload-pack" | "receive-pack";
  protocol: string;
  body: Buffer;
  signal: AbortSignal;
}

/** Version 2 of the protocol opens with these in place of refs, and they are the same for every repo. */
let capabilities: Buffer = Buffer.alloc(0);

// The next two functions answer as `git http-backend` does, with one process where that takes three. See gitprotocol-http(5).

async function advertiseRefs(request: GitRequest): Promise<Reply> {
  const { service, protocol } = request;
  const headers = { "content-type": `application/x-git-${service}-advertisement` };
  if (service === "upload-pack" && protocol.includes("version=2")) {
    if (capabilities.length === 0) capabilities = await runService(request, "--advertise-refs");
    return { status: 200, headers, body: capabilities };
  }
  const title = `# service=git-${service}\n`;
  const head = `${(title.length + 4).toString(16).padStart(4, "0")}${title}0000`;
  const body = Buffer.concat([Buffer.from(head), await runService(request, "--advertise-refs")]);
  return { status: 200, headers, body };
}

async function exchangePack(request: GitRequest): Promise<Reply> {
  const headers = { "content-type": `application/x-git-${request.service}-result` };
  return { status: 200, headers, body: await runService(request) };
}

async function runService({ dir, service, protocol, body, signal }: GitRequest, ...flags: string[]): Promise<Buffer> {
  const env = { ...GIT_ENV, GIT_PROTOCOL: protocol };
  const args = [service, "--stateless-rpc", ...flags, dir];
  const child = spawn("git", args, { env, signal, timeout: 60_000, stdio: ["pipe", "pipe", "ignore"] });
  // git may answer without reading all of its input.
  child.stdin.on("error", () => {}).end(body);
  const [output] = await Promise.all([buffer(child.stdout), once(child, "close")]);
  return output;
}
