import { callRemote } from "../../git/remote.ts";
import { connect } from "../../github/connections.ts";
import type { RepoTrouble } from "../../model/snapshot.ts";
import { listRepos, type RepoListing } from "../../observe/list-repos.ts";
import type { Store } from "../../store/database.ts";
import type { Log } from "../../system/log.ts";
import { UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import { tail } from "../../text/plain-text.ts";
import { fetchMirror, type Mirror } from "../../workspace/mirror.ts";
import { describeFailure, type Machine, openWorkshop, tryCommit, type Workshop } from "../../workspace/repo-runtime.ts";
import { type Check, fail, failure, ok, probe, warn } from "../check.ts";
import { tryQueries } from "./try-queries.ts";

export interface RepoChecks extends Machine {
  deep: boolean;
  log: Log;
  now: () => number;
}

const NETWORK = "Check the network and github.api_url.";
const GIT_TIMEOUT = { timeoutMs: 120_000 };

/** `paths` must be scratch ones: mirrors are opened without the run's lock. */
export async function* checkRepos(options: RepoChecks, store: Store): AsyncGenerator<Check> {
  const { config } = options;
  try {
    const connections = await connect(options);
    const results = await listRepos(config, connections, store);
    const listings = results.filter((result) => "github" in result);
    const accounts = listings.map((it) => `${it.viewer}, from ${connections(it.config.name).source}`);
    for (const account of new Set(accounts)) yield ok("GitHub token", account);
    for (const result of results) yield* "github" in result ? checkRepo(result, options) : [explainTrouble(result)];
  } catch (error) {
    yield failure("GitHub token", error, NETWORK);
  }
}

function explainTrouble({ repo, reason, detail }: RepoTrouble): Check {
  const text = markdownToText(detail);
  if (reason === "repo-unreadable") return fail(repo, text, `${NETWORK} Then check the token.`);
  // These come as a cause and its fix.
  const [cause = "", ...fix] = text.split(/(?<=\.) /);
  return fail(repo, cause, fix.join(" "));
}

async function* checkRepo(listing: RepoListing, options: RepoChecks): AsyncGenerator<Check> {
  const { repo, config, viewer, github } = listing;
  const isSsh = options.config.github.git_protocol === "ssh";
  const fix = isSsh
    ? `Check that this works with no prompt, and that the key may push: git ls-remote ${repo.sshUrl}`
    : "Give the token write access to the repository's contents.";
  let workshop: Workshop | undefined;
  let sha: string | null = null;
  const access = await probe(repo.name, fix, async () => {
    workshop = await openWorkshop(options, listing, github.token());
    sha = await readBaseTip(workshop.mirror, config.base);
    await askToPush(workshop.mirror);
    return `${viewer} can fetch and push over ${isSsh ? "ssh" : "https"}`;
  });
  yield access;
  yield await tryQueries(listing, sha);
  if (!config.verify) {
    const detail = "none is set, so pull requests are opened untested.";
    yield warn(`${repo.name} verify`, detail, "Give the repo a `verify` command in the config.");
  }
  if (options.deep && workshop && sha) yield await tryCommands(repo.name, workshop, options.log);
}

async function readBaseTip(mirror: Mirror, base: string | null): Promise<string> {
  const args = ["ls-remote", "origin", base ? `refs/heads/${base}` : "HEAD"];
  const { stdout } = await callRemote(mirror.remote, mirror.signal, () => mirror.online(args, GIT_TIMEOUT));
  const sha = /^\w+/.exec(stdout)?.[0];
  if (sha) return sha;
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

async function tryCommands(repo: string, workshop: Workshop, log: Log): Promise<Check> {
  const name = `${repo} workspace`;
  const { setup, verify, base } = workshop.config;
  const commands = [setup, verify].filter((command) => command !== null);
  log.info(`${repo}: ${["fetching", ...commands].join(", then ")}`);
  try {
    const fetched = await fetchMirror(workshop.mirror, { base });
    const start = fetched.baseSha;
    const checkout = { name: "doctor", branch: "ralph/0", start, base: { name: fetched.base, sha: start } };
    const failed = await tryCommit(workshop, checkout, verify);
    if (!failed)
      return ok(name, [`${fetched.base} checks out`, ...commands.map((it) => `\`${it}\` passes`)].join(", "));
    return fail(
      name,
      `\`${failed.command}\` fails on ${fetched.base} (${describeFailure(failed)}).\n${tail(failed.output, 1500)}`.trim(),
      "If it passes in your own checkout, the sandbox lacks something: see sandbox.read, setup_read, setup_env and copy.",
    );
  } catch (error) {
    return failure(name, error, NETWORK);
  }
}
