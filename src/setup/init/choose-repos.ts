import type { ProcessContext } from "../../config/context.ts";
import { parseRepoName } from "../../config/repo-name.ts";
import { findGit } from "../../git/installation.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { listFilesAt, readFileAt } from "../../workspace/history.ts";
import { fetchRefs } from "../../workspace/mirror.ts";
import { openRepo } from "../../workspace/repo-runtime.ts";
import type { Dialogue } from "./dialogue.ts";
import { type Commands, planCommands, READ, type TopFiles } from "./plan-commands.ts";

/** Proposes the repo that the current folder is a checkout of. */
export async function askForRepos(dialogue: Dialogue, env: Environment, cwd: string): Promise<string[]> {
  const args = ["config", "--get", "remote.origin.url"];
  const program = { command: findGit(env), args, cwd, env: pickVariables(env, ["HOME"]) };
  const { stdout } = await runProgram(program, { timeoutMs: 30_000 });
  const answer = await dialogue.edit("Repositories, as owner/repo", parseRepoName(stdout) ?? "");
  const repos = answer.split(/[\s,]+/).filter(Boolean);
  if (repos.length > 0) return repos;
  throw new UserError("No repository was named.", { hint: "Run: ralph init owner/repo" });
}

export async function chooseCommands(
  dialogue: Dialogue,
  listing: RepoListing,
  context: ProcessContext,
): Promise<Commands> {
  const { name } = listing;
  const files = await readTopFiles(listing, context).catch((error: unknown): TopFiles => {
    context.signal.throwIfAborted();
    dialogue.say(`${name}: its files could not be read, so nothing is proposed. ${describeError(error)}`);
    return new Map();
  });
  const proposal = planCommands(files);
  const setup = await dialogue.edit(`${name}: the command that prepares a checkout`, proposal.setup ?? "");
  const verify = await dialogue.edit(`${name}: the command that must pass`, proposal.verify ?? "");
  dialogue.say(`${name}: setup is ${setup || "not set"}; verify is ${verify || "not set"}`);
  return { setup: setup || null, verify: verify || null };
}

async function readTopFiles(listing: RepoListing, context: ProcessContext): Promise<TopFiles> {
  const { mirror } = await openRepo(context, listing, listing.github);
  await fetchRefs(mirror, ["--depth=1", "+HEAD:refs/proposal"]);
  const files = new Map<string, string>();
  for (const name of await listFilesAt(mirror, "refs/proposal", "")) {
    files.set(name, READ.includes(name) ? ((await readFileAt(mirror, "refs/proposal", name)) ?? "") : "");
  }
  return files;
}
