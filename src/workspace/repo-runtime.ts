import { join } from "node:path";
import { listSecretFiles } from "../config/config.ts";
import type { ProcessContext } from "../config/context.ts";
import { type Identity, readIdentity } from "../git/installation.ts";
import type { Remote } from "../git/remote.ts";
import type { GitHub } from "../github/client.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { type SandboxPolicy, sandboxPolicy } from "../sandbox/policy.ts";
import { BlockedLog } from "../sandbox/step-report.ts";
import { pickVariables } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import { parseSecretValues } from "./file-contents.ts";
import { type Mirror, openMirror } from "./mirror.ts";
import { copySecrets } from "./outgoing.ts";

/** One repo, with its mirror, its sandbox and all else that work on it uses on this machine. */
export interface RepoRuntime extends RepoRef {
  github: GitHub;
  mirror: Mirror;
  policy: SandboxPolicy;
  /** What the sandbox has stopped since the repo was opened. Each job opens its own. */
  blocked: BlockedLog;
  /** The commits of the base on which `setup` has run since then. */
  setUpBases: Set<string>;
  identity: Identity;
  /** The file of the ssh key that signs what is pushed. */
  signKey: string | null;
  /** The folders for this repo's workspaces and logs. */
  workspaces: string;
  logs: string;
  setupVariables: Record<string, string>;
  secrets: Secrets;
  signal: AbortSignal;
}

/** A repo's folders are named after its id, which a rename does not change. */
export function folderName(repoId: string): string {
  return encodeURIComponent(repoId);
}

export async function openRepo(
  { config, paths, env, secrets, signal }: ProcessContext,
  repo: RepoRef,
  github: GitHub,
): Promise<RepoRuntime> {
  const { viewer, config: own } = repo;
  const folder = folderName(repo.id);
  const remote: Remote =
    config.github.git_protocol === "ssh"
      ? { url: repo.sshUrl, auth: { kind: "ssh" } }
      : { url: `${repo.url}.git`, auth: { kind: "token", token: github.token() } };
  const setupVariables = pickVariables(env, own.setup_env);
  const assignments = Object.entries(setupVariables).map(([name, value]) => `${name}="${value}"\n`);
  secrets.add(
    ...copySecrets([...Object.values(own.copy), ...own.setup_read], own.not_secret),
    ...parseSecretValues(assignments.join(""), own.not_secret),
  );
  const hide = listSecretFiles(config);
  const blocked = new BlockedLog();
  return {
    ...repo,
    github,
    mirror: await openMirror({ dir: join(paths.mirrors, `${folder}.git`), remote, env, signal }),
    blocked,
    setUpBases: new Set(),
    policy: sandboxPolicy({
      ...{ config: own.sandbox, env, paths, hide, secrets },
      // A cache that was filled over an open network would hide from ralph which hosts `setup` needs.
      cacheDir: join(paths.packageCaches, folder, own.sandbox.network),
      learnedFile: join(paths.learnedHosts, `${folder}.txt`),
      onBlocked: (it) => blocked.add(it),
    }),
    identity: (await readIdentity(env)) ?? { name: viewer.login, email: `${viewer.login}@users.noreply.github.com` },
    signKey: config.github.sign_key,
    workspaces: join(paths.workspaces, folder),
    logs: join(paths.logs, folder),
    setupVariables,
    secrets,
    signal,
  };
}
