import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import { parseRepoName } from "../../config/repo-name.ts";
import { findGit } from "../../git/installation.ts";
import { findToken } from "../../github/token.ts";
import { renderTokenForms } from "../../github/token-hints.ts";
import { channelsOf } from "../../notify/alert.ts";
import { sendAlert } from "../../notify/send.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { type Environment, findProgram, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import type { Secrets } from "../../system/secrets.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { renderSome, truncate } from "../../text/plain-text.ts";
import { listFilesAt, readFileAt } from "../../workspace/history.ts";
import { fetchRefs } from "../../workspace/mirror.ts";
import { openRepo } from "../../workspace/repo-runtime.ts";
import { needsText, type RepoFiles, WORKFLOWS } from "./commands/project.ts";
import { type Commands, planCommands } from "./plan-commands.ts";

/** How `init` talks to the owner: in a terminal, or with every proposal accepted. */
export interface Dialogue {
  say(text: string): void;
  confirm(question: string, proposal: boolean): Promise<boolean>;
  /** Returns the proposal as the owner has edited it. */
  edit(question: string, proposal: string): Promise<string>;
  /** The answer is not shown. */
  askSecret(question: string): Promise<string>;
}

export function acceptingAll(say: Dialogue["say"]): Dialogue {
  return {
    say,
    confirm: async (_question, proposal) => proposal,
    edit: async (_question, proposal) => proposal,
    askSecret: async () => "",
  };
}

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
  const files = await fetchFiles(listing, context).catch((error: unknown): RepoFiles => {
    context.signal.throwIfAborted();
    dialogue.say(`${name}: its files could not be read, so nothing is proposed. ${describeError(error)}`);
    return new Map();
  });
  const proposal = planCommands(files, (program) => findProgram(program, context.env.PATH) !== null);
  const leftOut = proposal.leftOut.map((command) => `\`${truncate(command, 60)}\``);
  if (leftOut.length > 0)
    dialogue.say(`${name}: its CI also runs ${renderSome(leftOut, 5)}. Add any that can run here to verify.`);
  if (proposal.verify && !proposal.hasTests) dialogue.say(`${name}: the proposal runs no tests. Add yours to verify.`);
  const setup = await dialogue.edit(`${name}: the command that prepares a checkout`, proposal.setup ?? "");
  const verify = await dialogue.edit(`${name}: the command that must pass`, proposal.verify ?? "");
  dialogue.say(`${name}: setup is ${setup || "not set"}; verify is ${verify || "not set"}`);
  return { setup: setup || null, verify: verify || null };
}

async function fetchFiles(listing: RepoListing, context: ProcessContext): Promise<RepoFiles> {
  const { mirror } = await openRepo(context, listing, listing.github);
  await fetchRefs(mirror, ["--depth=1", "+HEAD:refs/proposal"]);
  const files = new Map<string, string>();
  for (const name of await listFilesAt(mirror, "refs/proposal", "", WORKFLOWS)) {
    files.set(name, needsText(name) ? ((await readFileAt(mirror, "refs/proposal", name)) ?? "") : "");
  }
  return files;
}

export interface TokenChoice {
  /** The environment in which the token is found until it has been saved. */
  env: Environment;
  /** What messages call the source of a pasted token. */
  envSource?: string;
  save: { file: string; token: string } | null;
}

/** Finds or asks for the token, and offers a file for it. Nothing is written, as GitHub has not yet accepted it. */
export async function chooseToken(
  dialogue: Dialogue,
  { github, repos }: Config,
  { paths, env, secrets }: { paths: Paths; env: Environment; secrets: Secrets },
): Promise<TokenChoice> {
  if (github.token_file || repos.every((repo) => repo.token_file)) return { env, save: null };
  const found = await findToken(null, github.api_url, env, secrets).catch((error: Error) => error);
  if (found instanceof Error) {
    dialogue.say(
      renderTokenForms(
        github.api_url,
        repos.map(({ name }) => name),
      ),
    );
    const pasted = await dialogue.askSecret(`${found.message} Paste one`);
    if (!pasted) throw found;
    secrets.add(pasted);
    const save = { file: freeFile(paths, pasted), token: pasted };
    return { env: { ...env, GH_TOKEN: pasted }, envSource: "your answer", save };
  }
  const token = found.read();
  const file = freeFile(paths, token);
  dialogue.say(`Found a GitHub token: ${found.source}.`);
  const keep = await dialogue.confirm(
    `Keep it in ${file}? A service gets no variable from your shell, and a keyring is locked after a reboot.`,
    true,
  );
  return { env, save: keep ? { file, token } : null };
}

/** A file that holds another token may be in use by another config. */
function freeFile(paths: Paths, token: string): string {
  for (let serial = 1; ; serial++) {
    const file = join(dirname(paths.configFile), serial === 1 ? "token" : `token-${serial}`);
    if (!existsSync(file) || readFileSync(file, "utf8").trim() === token) return file;
  }
}

const WHY = "GitHub does not notify you of posts made with your own token, so you would miss ralph's questions.";

/** The ntfy topic to add, if any. Alerts leave the machine, so they are never switched on without being asked for. */
export async function chooseTopic(dialogue: Dialogue, notify: Config["notify"]): Promise<string | null> {
  if (channelsOf(notify).length > 0) return null;
  dialogue.say(WHY);
  if (!(await dialogue.confirm("Send alerts to your phone through the ntfy app?", false))) {
    dialogue.say("Alerts are off. To switch them on, run: ralph init --ntfy TOPIC");
    return null;
  }
  const unguessable = `https://ntfy.sh/ralph-${randomBytes(12).toString("hex")}`;
  const topic = await dialogue.edit("The topic, which anyone who knows it can read", unguessable);
  if (topic) await dialogue.edit(`Subscribe to ${topic} in the app, then press Enter`, "");
  return topic || null;
}

/** A failure is told and nothing more: the config is written by now. */
export async function sendTestAlert(
  dialogue: Dialogue,
  notify: Config["notify"],
  url: string | null,
  sending: { env: Environment; signal: AbortSignal },
): Promise<void> {
  const alert = { title: "ralph is set up", body: "Questions and the nightly digest will arrive here.", url };
  for (const { channel, error } of await sendAlert(notify, alert, sending)) {
    dialogue.say(error ? `The test alert to ${channel} failed: ${error}` : `Sent a test alert to ${channel}.`);
  }
}
