import { type Environment, findProgram, pickVariables } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import { type Git, gitRunner, splitNul } from "./run-git.ts";

export interface Identity {
  name: string;
  email: string;
}

const INSTALL_HINT = "Install git 2.39 or later (https://git-scm.com/downloads), and put it on PATH.";
const CONFIG_LOCATORS = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/** Returns git's version, or throws if it is too old. 2.39 brought `merge-tree --stdin`, with which ralph tries many merges at once, without a checkout. */
export async function checkGit(env: Environment): Promise<string> {
  const { stdout } = await ownersGit(env)(["version"], { timeoutMs: 30_000 });
  const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(stdout) ?? []).slice(1).map(Number);
  if (major * 1000 + minor < 2039) {
    throw new UserError(`ralph needs git 2.39 or later, and found "${stdout.trim()}".`, { hint: INSTALL_HINT });
  }
  return stdout.replace("git version", "").trim();
}

export function findGit(env: Environment): string {
  const git = findProgram("git", env.PATH);
  if (!git) throw new UserError("git is not on PATH.", { hint: INSTALL_HINT });
  return git;
}

/** Who the owner commits as, or null if they have not told git. */
export async function readIdentity(env: Environment): Promise<Identity | null> {
  const query = ["config", "-z", "--get-regexp", "^user\\.(name|email)$"];
  const { stdout } = await ownersGit(env)(query, { accept: [1], timeoutMs: 30_000 });
  const values = new Map(splitNul(stdout).map((entry) => entry.split("\n", 2) as [string, string | undefined]));
  const name = (env.GIT_AUTHOR_NAME || values.get("user.name"))?.trim();
  const email = (env.GIT_AUTHOR_EMAIL || values.get("user.email") || env.EMAIL)?.trim();
  return name && email ? { name, email } : null;
}

/** Runs outside any repository, so that the folder ralph was started in has no say. */
function ownersGit(env: Environment): Git {
  const command = findGit(env);
  return gitRunner((args) => ({ command, args, cwd: "/", env: pickVariables(env, ["PATH", ...CONFIG_LOCATORS]) }));
}
