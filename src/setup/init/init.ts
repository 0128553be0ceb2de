import { agentDriver } from "../../agent/agent.ts";
import type { Config } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { type ConfigSource, configFromText, loadConfig, locateConfig } from "../../config/load-config.ts";
import type { Paths } from "../../config/paths.ts";
import { sameName } from "../../config/repo-name.ts";
import { checkGit } from "../../git/installation.ts";
import { connect } from "../../github/connections.ts";
import { GitHubError } from "../../github/errors.ts";
import { runContext } from "../../observe/context.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { type Environment, findProgram } from "../../system/program.ts";
import { UserError } from "../../system/user-error.ts";
import { withScratch } from "../scratch.ts";
import { checkRewritable, draftConfig, writePrivately } from "./config-file.ts";
import type { Dialogue } from "./dialogue.ts";
import { askForRepos, chooseCommands, chooseToken, chooseTopic, sendTestAlert, type TokenChoice } from "./dialogue.ts";
import { pollUsableRepos, prepareRepos } from "./prepare-repos.ts";
import type { Additions } from "./render-config.ts";

interface InitOptions {
  source: ConfigSource;
  /** From flags. */
  settings: Additions["settings"];
  dialogue: Dialogue;
}

/**
 * Writes a config or adds to the one there is, then prepares the repos. Nothing is written until every repo works.
 * Returns the repos that are worth a rehearsal: the new ones, or else the first.
 */
export async function runInit(base: Omit<ProcessContext, "config">, options: InitOptions): Promise<string[]> {
  const { source, dialogue } = options;
  const { paths, secrets, signal } = base;
  const file = locateConfig(source);
  await checkGit(source.env);
  const { config, added } = await draftWithRepos(file, options);
  if (added.length > 0) checkRewritable(file);
  const { env, envSource, save } = await chooseToken(dialogue, config, { paths, env: source.env, secrets });
  const connections = await connect({ ...base, config, env }, envSource);

  const repos = await withScratch(paths, async (scratch, store) => {
    const run = runContext({ ...base, config, env, paths: scratch }, store, connections);
    const listings = await pollUsableRepos(run);
    const fresh = listings.filter((listing) => added.includes(listing.config.name));
    const additions = await chooseAdditions(fresh, run, options);
    signal.throwIfAborted();
    const { notify } = saveAll(file, additions, save, options);
    const log = await prepareRepos(dialogue, run, listings);
    await sendTestAlert(dialogue, notify, log, { env: source.env, signal });
    return fresh.length > 0 ? fresh.map(({ name }) => name) : config.repos.slice(0, 1).map(({ name }) => name);
  }).catch(explainRefusal);
  dialogue.say(renderNextSteps(config, repos, paths, source.env));
  return repos;
}

function explainRefusal(error: unknown): never {
  if (!(error instanceof GitHubError)) throw error;
  const hint = "Check that the token may write issues, as docs/setup.md shows. Then run `ralph init` again.";
  throw new UserError(error.message, { hint, exitCode: 1 });
}

/** The config as it would be with the named repos in it. */
async function draftWithRepos(
  file: string,
  { source, settings, dialogue }: InitOptions,
): Promise<{ config: Config; added: string[] }> {
  const { repos = [], env, cwd } = source;
  const text = draftConfig(file, { repos: [], settings });
  const listed = configFromText(text, file, { env, cwd }).repos.map(({ name }) => name);
  const named = repos.length + listed.length > 0 ? repos : await askForRepos(dialogue, env, cwd);
  const config = configFromText(text, file, { env, cwd, repos: [...listed, ...named] });
  const isNew = (name: string): boolean => !listed.some((other) => sameName(name, other));
  return { config, added: config.repos.map(({ name }) => name).filter(isNew) };
}

async function chooseAdditions(
  fresh: RepoListing[],
  context: ProcessContext,
  options: InitOptions,
): Promise<Additions> {
  const { dialogue } = options;
  const additions: Additions = { repos: [], settings: [...options.settings] };
  for (const listing of fresh) {
    additions.repos.push({ name: listing.name, ...(await chooseCommands(dialogue, listing, context)) });
  }
  const topic = await chooseTopic(dialogue, context.config.notify);
  if (topic) additions.settings.push(["notify", "ntfy", topic]);
  if (await declinesSandbox(dialogue, context.config)) additions.settings.push(["sandbox", "mode", "off"]);
  return additions;
}

/** bubblewrap exists for Linux alone, and elsewhere ralph starts nothing until the owner has said so. */
async function declinesSandbox(dialogue: Dialogue, { sandbox }: Config): Promise<boolean> {
  if (process.platform === "linux" || sandbox.mode === "off") return false;
  return dialogue.confirm("There is no sandbox for this system. Let the agent reach all that you can?", false);
}

function saveAll(file: string, additions: Additions, save: TokenChoice["save"], options: InitOptions): Config {
  const { source, dialogue } = options;
  const hasNews = save !== null || additions.repos.length + additions.settings.length > 0;
  if (hasNews) checkRewritable(file);
  if (save) {
    writePrivately(save.file, `${save.token}\n`);
    additions.settings.push(["github", "token_file", save.file]);
    dialogue.say(`Saved the token in ${save.file}.`);
  }

  if (hasNews) writePrivately(file, draftConfig(file, additions));
  dialogue.say(hasNews ? `Wrote ${file}.` : `${file} needs no change.`);
  return loadConfig({ ...source, file, repos: [] });
}

function renderNextSteps({ labels }: Config, repos: string[], paths: Paths, env: Environment): string {
  const hasLogin = agentDriver.findLogin(env, paths).kind === "own";
  return [
    "\nNext:",
    ...(hasLogin ? [] : ["  ralph login     give ralph a Claude login of its own, so that neither logs out the other"]),
    "  ralph doctor    check everything; with --deep, also setup and verify",
    findProgram("systemctl", env.PATH)
      ? "  ralph install   let systemd run it every night"
      : "  ralph daemon    keep it running",
    `Then label an issue \`${labels.ready}\`.`,
    `To try a small job on GitHub first, with no model, run: ralph doctor --rehearse ${repos.join(" ")}`,
  ].join("\n");
}
