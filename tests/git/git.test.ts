import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkGit, readIdentity } from "../../src/git/installation.ts";
import { gitRunner } from "../../src/git/run-git.ts";
import { fetchMirror, openMirror } from "../../src/workspace/mirror.ts";
import { pushBranch } from "../../src/workspace/push.ts";
import { testWorld } from "../workspace/fixture.ts";
import { identity, TOKEN, write } from "../workspace/world.ts";

/** git's own HTTP server behind a password. `statuses` are answered first, one per request. */
async function serve(world, statuses = []) {
  const server = createServer((request, response) => {
    if (statuses.length > 0) return response.writeHead(statuses.shift()).end();
    if (request.headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`) {
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    }
    const [PATH_INFO, QUERY_STRING = ""] = request.url.split("?");
    const env = {
      ...{ ...world.env, PATH_INFO, QUERY_STRING, GIT_PROJECT_ROOT: world.root, GIT_HTTP_EXPORT_ALL: "1" },
      ...{ REMOTE_USER: "owner", REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] },
    };
    const backend = execFile("git", ["http-backend"], { env, encoding: "buffer" }, (_, output) => {
      const end = output.indexOf("\r\n\r\n");
      const type = /Content-Type: (.*)/.exec(output.subarray(0, end).toString())[1];
      response.writeHead(200, { "content-type": type }).end(output.subarray(end + 4));
    });
    request.pipe(backend.stdin.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/origin`;
  return (token, env = world.env) =>
    openMirror({ dir: world.mirror.dir, remote: { url, auth: { kind: "token", token } }, env });
}

test("a missing or old git is named, with the fix", async () => {
  const { root, env } = await testWorld(null);
  write(root, { "old/git": "#!/bin/sh\necho git version 2.34.1\n" }, 0o755);
  await checkGit(env);
  await expect(checkGit({ PATH: root })).rejects.toMatchObject({ message: "git is not on PATH.", exitCode: 2 });
  await expect(checkGit({ PATH: join(root, "old") })).rejects.toThrow(/2\.39 or later.*2\.34\.1/);
});

test("the identity comes from the owner's config, and half of one is none", async () => {
  const world = await testWorld(null);
  const env = { ...world.env, GIT_CONFIG_NOSYSTEM: "1" };
  write(world.home, { ".gitconfig": "[user]\nname = owner\n" });
  expect(await readIdentity(env)).toBeNull();
  write(world.home, { ".config/git/config": "[user]\nemail = owner@example.com\n" });
  expect(await readIdentity(env)).toEqual(identity);
});

test("a call that waits for ever ends at its timeout, or when it is aborted", async () => {
  const waits = () => ({ command: "/bin/sh", args: ["-c", "tail -f /dev/null & wait"], cwd: "/", env: {} });
  await expect(gitRunner(waits)(["commit"], { timeoutMs: 20 })).rejects.toThrow("git commit did not finish");
  const controller = new AbortController();
  const call = gitRunner(waits, controller.signal)(["fetch"]);
  controller.abort();
  await expect(call).rejects.toMatchObject({ kind: "aborted" });
});

test("the token opens the remote, and is neither in an argument nor on disk", async () => {
  const world = await testWorld();
  const realGit = world.owner("command -v git");
  write(world.root, { "spy/git": `#!/bin/sh\necho "$@" >>"$GIT_DIR/../argv"\nexec ${realGit} "$@"\n` }, 0o755);
  write(world.home, { ".gitconfig": '[url "broken://"]\ninsteadOf = http://\n' });
  const env = { ...world.env, PATH: `${join(world.root, "spy")}:${world.env.PATH}` };
  const mirror = await (await serve(world, [502]))(TOKEN, env);

  expect(await fetchMirror(mirror, { base: null })).toMatchObject({ base: "main", baseSha: world.main });
  expect(await pushBranch(mirror, world.main, "ralph/1")).toEqual({ kind: "pushed" });
  expect(world.inMirror("cat ../argv")).toContain("push");
  expect(world.inMirror(`grep -rlF -e ${TOKEN} -e ${btoa(`x-access-token:${TOKEN}`)} .. || true`)).toBe("");
});

test("a wrong token is named as the cause, without a prompt", async () => {
  const world = await testWorld();
  await fetchMirror(world.mirror, { base: "main" });
  const mirror = await (await serve(world))("an-expired-token");
  await expect(fetchMirror(mirror, { base: "main" })).rejects.toThrow("did not accept the token");
  expect((await pushBranch(mirror, world.main, "ralph/1")).fix).toContain("write access");
});

test("an outage during a push is an error to retry, not a refusal", async () => {
  const world = await testWorld();
  await fetchMirror(world.mirror, { base: "main" });
  const mirror = await (await serve(world, [503, 503, 503]))(TOKEN);
  await expect(pushBranch(mirror, world.main, "ralph/1")).rejects.toThrow("503");
});

test("ssh gets the owner's agent and never asks", async () => {
  const world = await testWorld(null);
  write(world.root, { "stub/ssh": '#!/bin/sh\necho "$SSH_AUTH_SOCK $*" >&2\nexit 255\n' }, 0o755);
  const env = { ...world.env, PATH: `${join(world.root, "stub")}:${world.env.PATH}`, SSH_AUTH_SOCK: "agent.sock" };
  const remote = { url: "git@127.0.0.1:acme/app.git", auth: { kind: "ssh" } };
  const mirror = await openMirror({ dir: world.mirror.dir, remote, env });
  await expect(fetchMirror(mirror, { base: "main" })).rejects.toThrow("agent.sock -o BatchMode=yes");
});
