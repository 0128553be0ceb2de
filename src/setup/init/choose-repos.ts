import { readOutput } from "../../agent/claude/read-output.ts";
import { parseRepoName } from "../../config/repo-name.ts";
import { findGit } from "../../git/installation.ts";
import { callRemote } from "../../git/remote.ts";
import type { RepoListing } from "../../observe/list-repos.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { listFilesAt, readFileAt } from "../../workspace/history.ts";
import { type Machine, openWorkshop } from "../../workspace/repo-runtime.ts";
import type { Dialogue } from "./dialogue.ts";
import { type Commands, planCommands, READ, type TopFiles } from "./plan-commands.ts";

/** Proposes the repo that the current folder is a checkout of. */
export async function askForRepos(dialogue: Dialogue, env: Environment, cwd: string): Promise<string[]> {
  const args = ["config", "--get", "remote.origin.url"];
  const { stdout } = await readOutput({ command: findGit(env), args, cwd, env: pickVariables(env, ["HOME"]) }, 30_000);
  const answer = await dialogue.edit("Repositories, as owner/repo", parseRepoName(stdout) ?? "");
  const repos = answer.split(/[\s,]+/).filter(Boolean);
  if (repos.length > 0) return repos;
  throw new UserError("No repository was named.", { hint: "Run: ralph init owner/repo" });
}

export async function chooseCommands(dialogue: Dialogue, listing: RepoListing, machine: Machine): Promise<Commands> {
  const { name } = listing.repo;
  const files = await readTopFiles(listing, machine).catch((error: unknown): TopFiles => {
    machine.signal.throwIfAborted();
    dialogue.say(`${name}: its files could not be read, so nothing is proposed. ${describeError(error)}`);
    return new Map();
  });
  const proposal = planCommands(files);
  const setup = await dialogue.edit(`${name}: the command that prepares a checkout`, proposal.setup ?? "");
  const verify = await dialogue.edit(`${name}: the command that must pass`, proposal.verify ?? "");
  dialogue.say(`${name}: setup is ${setup || "not set"}; verify is ${verify || "not set"}`);
  return { setup: setup || null, verify: verify || null };
}

async function readTopFiles(listing: RepoListing, machine: Machine): Promise<TopFiles> {
  const { mirror } = await openWorkshop(machine, listing, listing.github.token());
  const fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "origin", "+HEAD:refs/proposal"];
  await callRemote(mirror.remote, mirror.signal, () => mirror.online(fetch, { timeoutMs: 10 * 60_000 }));
  const files = new Map<string, string>();
  for (const name of await listFilesAt(mirror, "refs/proposal", "")) {
    files.set(name, READ.includes(name) ? ((await readFileAt(mirror, "refs/proposal", name)) ?? "") : "");
  }
  return files;
}
