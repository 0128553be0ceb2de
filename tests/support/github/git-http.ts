import { spawn } from "node:child_process";
import { gunzipSync } from "node:zlib";
import { type Incoming, type Prepared, type Reply, textReply } from "./exchange.ts";
import { parseUpdates, refusePush } from "./push-rules.ts";
import { can } from "./world/access.ts";
import { GIT_ENV, readRef } from "./world/bare-repo.ts";
import type { Repo } from "./world/model.ts";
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
    const reply = await runBackend(repo, { ...incoming, body }, action as string, signal);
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

function runBackend(repo: Repo, incoming: Incoming, action: string, signal: AbortSignal): Promise<Reply> {
  const env = {
    ...GIT_ENV,
    GIT_PROJECT_ROOT: repo.dir,
    GIT_HTTP_EXPORT_ALL: "1",
    HTTP_GIT_PROTOCOL: String(incoming.headers["git-protocol"] ?? ""),
    PATH_INFO: `/${action}`,
    QUERY_STRING: incoming.url.search.slice(1),
    REQUEST_METHOD: incoming.method,
    CONTENT_TYPE: incoming.headers["content-type"] ?? "",
    CONTENT_LENGTH: String(incoming.body.length),
  };
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["http-backend"], { env, signal, timeout: 60_000, stdio: ["pipe", "pipe", "ignore"] });
    const chunks: Buffer[] = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    // The backend may answer without reading all of its input.
    child.stdin.on("error", () => {});
    child.stdin.end(incoming.body);
    child.on("error", reject);
    child.on("close", () => resolve(parseCgi(Buffer.concat(chunks))));
  });
}

function parseCgi(output: Buffer): Reply {
  const end = output.indexOf("\r\n\r\n");
  if (end < 0) return textReply(500, "git http-backend gave no answer\n");
  const lines = output
    .subarray(0, end)
    .toString()
    .matchAll(/^([\w-]+): (.*)$/gm);
  const { status = "200", ...headers } = Object.fromEntries(
    [...lines].map(([, key, value]) => [key?.toLowerCase(), value]),
  );
  return { status: Number.parseInt(status, 10), headers, body: output.subarray(end + 4) };
}
