import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { defaultConfig } from "../../src/config/config.ts";
import { parseHost } from "../../src/config/hosts.ts";
import { pathsFor } from "../../src/config/paths.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { fetchMirror, openMirror } from "../../src/workspace/mirror.ts";
import { runCommand } from "../../src/workspace/run-command.ts";
import { removeFolder } from "../../src/workspace/untrusted-files.ts";
import { createWorkspace } from "../../src/workspace/workspace.ts";

export const identity = { name: "owner", email: "owner@example.com" };
export const TOKEN = "made-up-token-0123456789";
export const PRIVATE_KEY = `-----BEGIN ${"PRIVATE"} KEY-----\n${"QUJD".repeat(16)}\n-----END PRIVATE KEY-----\n`;

export function write(root, files, mode = 0o644) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), contents, { mode });
  }
}

/** A scratch HOME, and a remote that is the owner's own checkout, with `files` on main. */
export async function createWorld(files = { "a.txt": "one\n" }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "ralph-it's ")));
  const home = join(root, "home");
  const origin = join(root, "origin");
  for (const folder of [home, origin]) mkdirSync(folder);
  const env = { PATH: process.env.PATH, HOME: home };
  const paths = pathsFor(env);
  const secrets = new Secrets();
  secrets.add(TOKEN);
  const ownerEnv = {
    ...env,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: identity.name,
    GIT_COMMITTER_NAME: identity.name,
    EMAIL: identity.email,
  };
  const shell = (cwd, script) =>
    execFileSync("sh", ["-ec", script], { cwd, env: ownerEnv, encoding: "utf8", stdio: "pipe" }).trim();
  const owner = (script) => shell(origin, script);
  const commit = (changed, message = "Change") => {
    write(origin, changed);
    return owner(`git add -Af; git commit -q --allow-empty -m '${message}'; git rev-parse HEAD`);
  };
  owner("git init -q --template= -b main; git config receive.denyCurrentBranch ignore");
  const main = files && commit(files, "Start");
  const remote = { url: origin, auth: { kind: "token", token: TOKEN } };
  const mirror = await openMirror({ dir: join(paths.mirrors, "app.git"), remote, env });
  const cacheDir = join(paths.packageCaches, "app");
  const learnedFile = join(paths.learnedHosts, "app.txt");
  /** `settings` are those under `sandbox` in a config, with each host as it is written there. */
  const sandboxWith = ({ hide = [], variables = {}, hosts = [], ...settings } = {}) =>
    sandboxPolicy({
      config: { ...defaultConfig().sandbox, ...settings, hosts: hosts.map(parseHost) },
      ...{ env: { ...env, ...variables }, paths, cacheDir, hide, secrets, learnedFile },
    });

  return {
    ...{
      root,
      home,
      origin,
      env,
      paths,
      secrets,
      mirror,
      main,
      cacheDir,
      learnedFile,
      shell,
      owner,
      commit,
      sandboxWith,
    },
    inMirror: (script) => shell(mirror.dir, script),
    filesAt: (sha) => shell(mirror.dir, `git -c core.quotePath=false ls-tree -r --name-only ${sha}`).split("\n"),
    /** Copies all of the owner's commits into the mirror, as work that the remote is not known to have. */
    importWork: () => shell(mirror.dir, `git fetch -q "$HOME/../origin" '+refs/heads/*:refs/attempts/*'`),
    async workspace({ name = "1", start = undefined, signal = undefined, ...options } = {}) {
      const { base, baseSha } = await fetchMirror(mirror, { base: "main" });
      return createWorkspace({
        ...{ mirror, identity, signal, dir: join(paths.workspaces, name), policy: sandboxWith(options) },
        ...{ branch: "ralph/1", start: start ?? baseSha, base: { name: base, sha: baseSha } },
      });
    },
    run: (workspace, command, options = {}) =>
      runCommand(workspace, { command, timeoutMs: 100_000, logFile: join(root, "log"), secrets, ...options }),
    remove: () => removeFolder(root),
  };
}
