import type { ProcessContext } from "../../config/context.ts";
import { renderHost } from "../../config/hosts.ts";
import { callRemote } from "../../git/remote.ts";
import { connect } from "../../github/connections.ts";
import type { RepoTrouble } from "../../model/snapshot.ts";
import { runContext } from "../../observe/context.ts";
import { pollAllRepos, type RepoListing } from "../../observe/poll-repos.ts";
import { listHiddenFolders } from "../../sandbox/hidden-tools.ts";
import { readLearnedHosts } from "../../sandbox/network/learned-hosts.ts";
import { renderBlockedFixes } from "../../sandbox/render-blocked.ts";
import type { Store } from "../../store/records.ts";
import type { Log } from "../../system/log.ts";
import { UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import { tail } from "../../text/plain-text.ts";
import { describeEnded, describeFailure, type Failure } from "../../workspace/failure.ts";
import { hasCommit } from "../../workspace/history.ts";
import { hasLfsRule } from "../../workspace/lfs.ts";
import { fetchMirror, listRemote, type Mirror } from "../../workspace/mirror.ts";
import { openRepo, type RepoRuntime } from "../../workspace/repo-runtime.ts";
import { prepareWorkspace, tryIn } from "../../workspace/trials.ts";
import { type Check, fail, failure, ok, probe, warn } from "../check.ts";
import { checkRules, checkScopes } from "./check-rights.ts";
import { renderReadFix } from "./check-sandbox.ts";
import { checkSignKey } from "./check-sign-key.ts";
import { tryQueries } from "./try-queries.ts";

const NETWORK = "Check the network and github.api_url.";
const MOVE_TO_START = "If the tests need what `setup` starts, move that command to the repo's `start`.";
const GIT_TIMEOUT = { timeoutMs: 120_000 };

/** `paths` must be scratch ones: mirrors are opened without the run's lock. `onFound` gets each repo that is usable. */
export async function* checkRepos(
  context: ProcessContext,
  store: Store,
  deep: boolean,
  onFound?: (repo: RepoListing) => void,
): AsyncGenerator<Check> {
  const { sign_key: signKey, git_protocol: protocol } = context.config.github;
  if (signKey) yield await checkSignKey(signKey, context.env, context.signal);
  try {
    const connections = await connect(context);
    const { listings, troubles } = await pollAllRepos(runContext(context, store, connections));
    for (const connection of new Set(listings.map((it) => connections(it.config.name)))) {
      const [first, ...others] = listings.filter(({ github }) => github === connection.github);
      if (!first) continue;
      yield ok("GitHub token", `${first.login}, from ${connection.source}`);
      yield await checkScopes([first, ...others], connection.source, protocol === "ssh");
    }
    for (const config of context.config.repos) {
      yield* troubles.filter(({ repo }) => repo === config.name).map(explainTrouble);
      for (const listing of listings.filter((it) => it.config === config)) {
        yield* checkRepo(listing, context, deep);
        onFound?.(listing);
      }
    }
  } catch (error) {
    yield failure("GitHub token", error, NETWORK);
  }
}

function explainTrouble({ repo, reason, detail, fix }: RepoTrouble): Check {
  if (reason === "repo-unreadable" || !fix)
    return fail(repo, markdownToText(detail), `${NETWORK} Then check the token.`);
  return fail(repo, markdownToText(detail.slice(0, -fix.length)), fix);
}

async function* checkRepo(listing: RepoListing, context: ProcessContext, deep: boolean): AsyncGenerator<Check> {
  const { name, sshUrl, config, login, github } = listing;
  const isSsh = context.config.github.git_protocol === "ssh";
  const fix = isSsh
    ? `Check that this works with no prompt, and that the key may push: git ls-remote ${sshUrl}`
    : "Give the token write access to the repository's contents.";
  let repo: RepoRuntime | undefined;
  let base: BaseTip | undefined;
  const access = await probe(name, fix, async () => {
    repo = await openRepo(context, listing, github);
    base = await readBaseTip(repo.mirror, config.base);
    await askToPush(repo.mirror);
    return `${login} can fetch and push over ${isSsh ? "ssh" : "https"}`;
  });
  yield access;
  const sha = base?.sha ?? null;
  yield await tryQueries(listing, sha);
  if (repo && base) yield* await checkRules(repo, base.name, context.config.github.sign_key !== null);
  if (!config.verify) {
    const detail = "none is set, so pull requests are opened untested.";
    yield warn(`${name} verify`, detail, "Give the repo a `verify` command in the config.");
  }
  if (!deep || !repo || !sha) return;
  yield* tryCommands(repo, context.log);
  if ((await hasCommit(repo.mirror, sha)) && (await hasLfsRule(repo.mirror, [sha])))
    yield ok(`${name} LFS`, "its files stay pointers in a workspace, and work that changes one is not pushed");
}

interface BaseTip {
  name: string;
  sha: string;
}

async function readBaseTip(mirror: Mirror, base: string | null): Promise<BaseTip> {
  const listing = await listRemote(mirror, ["--symref", "origin", base ? `refs/heads/${base}` : "HEAD"]);
  const name = base ?? /^ref: refs\/heads\/(\S+)/.exec(listing)?.[1];
  const sha = /^\w+(?=\t)/m.exec(listing)?.[0];
  if (name && sha) return { name, sha };
  throw base
    ? new UserError(`The base branch "${base}" does not exist.`, { hint: "Correct `base` in the config." })
    : new UserError("The repository is empty.", { hint: "Push a first commit, such as a README." });
}

/**
 * The API tells the account's role, not what a token of that account may do. GitHub checks that as soon as a push
 * begins. This one is a dry run from an empty repository, so it has nothing to send.
 */
async function askToPush(mirror: Mirror): Promise<void> {
  const args = ["push", "--dry-run", "origin", "refs/heads/ralph/*:refs/heads/ralph/*"];
  await callRemote(mirror.remote, mirror.signal, () => mirror.online(args, GIT_TIMEOUT));
}

/** The caches are scratch ones, so `setup` has to download everything, and ralph learns each host that it needs. */
async function* tryCommands(repo: RepoRuntime, log: Log): AsyncGenerator<Check> {
  const name = `${repo.name} workspace`;
  const { setup, start, verify, base } = repo.config;
  const commands = [setup, start, verify].filter((command) => command !== null);
  log.info(`${repo.name}: ${["fetching", ...commands].join(", then ")}`);
  try {
    const { base: branch, baseSha: sha } = await fetchMirror(repo.mirror, { base });
    const checkout = { name: "doctor", branch: "ralph/0", start: sha, base: { name: branch, sha } };
    const prepared = await prepareWorkspace(repo, checkout);
    const trial = await tryIn(prepared, repo, checkout.name, verify);
    yield trial.kind === "passed"
      ? ok(name, [`${branch} checks out`, ...commands.map((it) => `\`${it}\` passes`)].join(", "))
      : explainFailure(name, branch, trial.failure, repo);
    yield* describeHosts(repo);
    if (trial.kind !== "passed") return;
    const fixes = renderBlockedFixes(repo.blocked.take());
    if (fixes.length > 0) yield warn(name, "it passes, though the sandbox stopped something.", fixes.join(" "));
    if (prepared.leftRunning.length > 0) yield warn(name, `${describeEnded(prepared.leftRunning)}.`, MOVE_TO_START);
  } catch (error) {
    yield failure(name, error, NETWORK);
  }
}

function explainFailure(name: string, branch: string, failed: Failure, { policy }: RepoRuntime): Check {
  const hidden = listHiddenFolders(policy, failed.output);
  const fixes = [
    ...renderBlockedFixes(failed.blocked),
    ...(hidden.length > 0 ? [`The sandbox hides a file that it names. ${renderReadFix(hidden)}`] : []),
    ...(failed.leftRunning?.length ? [MOVE_TO_START] : []),
  ];
  return fail(
    name,
    `\`${failed.command}\` fails on ${branch} (${describeFailure(failed)}).\n${tail(failed.output, 1500)}`.trim(),
    fixes.join(" ") ||
      "If it passes in your own checkout, the sandbox lacks something: see sandbox.read, sandbox.hosts, start, setup_read, setup_env and copy.",
  );
}

function describeHosts({ name, policy }: RepoRuntime): Check[] {
  if (!policy.network?.learnedFile) return [];
  const [learned, listed] = [readLearnedHosts(policy.network.learnedFile), policy.network.hosts].map(
    (hosts) => hosts.map(renderHost).join(", ") || "none",
  );
  return [ok(`${name} hosts`, `learned from setup: ${learned}; from sandbox.hosts: ${listed}`)];
}
