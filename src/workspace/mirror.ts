import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { SimpleGit } from "simple-git";
import { configVariables, isolatedEnvironment, OBJECT_FORMAT, QUIET_SETTINGS } from "../git/environment.ts";
import { findGit } from "../git/installation.ts";
import { type PlainGit, plainGitRunner } from "../git/plain-git.ts";
import { callRemote, type Remote, remoteVariables } from "../git/remote.ts";
import { type Git, GitError, gitRunner, splitLines } from "../git/run-git.ts";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";

/** ralph's own bare clone. The remote's branches are under refs/remotes/origin/, and kept work under other refs. */
export interface Mirror {
  dir: string;
  remote: Remote;
  signal: AbortSignal | undefined;
  /** For local work. They have no credential and outlive `signal`, so that a shutdown can still save. */
  git: Git;
  plain: PlainGit;
  /** These know the remote as `origin`, and stop at `signal`. */
  online: Git;
  plainOnline: PlainGit;
}

export interface Fetched {
  base: string;
  baseSha: string;
  /** The tips of the base and of every ralph/* branch. */
  branches: Map<string, string>;
}

const REMOTE_BRANCHES = "refs/remotes/origin/";
/** Arguments that end a revision range, leaving out the remote's branches. An old tag may hold what was purged from those. */
export const NOT_ON_REMOTE: readonly string[] = ["--not", "--remotes=origin"];

const FETCH_TIMEOUT_MS = 60 * 60_000;
const turns = new Map<string, Promise<unknown>>();
const lastDefaults = new Map<string, string>();

/** Creates the mirror, or repairs what a kill left of it. The caller holds the run's lock. */
export async function openMirror(options: {
  dir: string;
  remote: Remote;
  env: Environment;
  signal?: AbortSignal;
}): Promise<Mirror> {
  const { remote, env, signal } = options;
  const dir = resolve(options.dir);
  const command = findGit(env);
  const basics = { ...isolatedEnvironment(env), GIT_DIR: dir };
  const local = { ...basics, ...configVariables({ ...QUIET_SETTINGS, "core.fsync": "committed" }) };
  const online = { ...basics, ...remoteVariables(remote, env) };
  const runner = (variables: Record<string, string>, until?: AbortSignal): Git =>
    gitRunner((args, extra) => ({ command, args, cwd: dir, env: { ...variables, ...extra } }), until);
  const mirror: Mirror = {
    dir,
    remote,
    signal,
    git: runner(local),
    plain: plainGitRunner(dir, local),
    online: runner(online, signal),
    plainOnline: plainGitRunner(dir, online, signal),
  };
  await inTurn(mirror, () => repair(mirror));
  return mirror;
}

/** Jobs that share a mirror change its refs one at a time, so any lock file found there is stale. */
export function inTurn<T>(mirror: Mirror, change: () => Promise<T>): Promise<T> {
  const result = (turns.get(mirror.dir) ?? Promise.resolve()).then(change);
  turns.set(
    mirror.dir,
    result.catch(() => undefined),
  );
  return result;
}

/** Fetches the base (null: whatever the remote's default is now), ralph/* and the tags. */
export async function fetchMirror(mirror: Mirror, { base }: { base: string | null }): Promise<Fetched> {
  if (base !== null) return fetchBranches(mirror, base);
  // The default seldom changes, so the last one is fetched while the remote is asked.
  const last = lastDefaults.get(mirror.dir);
  const [asking, fetching] = [readDefaultBranch(mirror), last ? fetchBranches(mirror, last) : null];
  await Promise.allSettled([asking, fetching]);
  const current = await asking;
  lastDefaults.set(mirror.dir, current);
  return fetching && current === last ? fetching : fetchBranches(mirror, current);
}

/** Fetches, unless the mirror has all these commits. Throws if it still lacks one, as when a branch has moved on. */
export async function ensureFetched(mirror: Mirror, base: string, commits: readonly string[]): Promise<void> {
  const input = commits.map((commit) => `${commit}\n`).join("");
  const hasAll = async (): Promise<boolean> =>
    !(await mirror.git(["cat-file", "--batch-check"], { input })).stdout.includes(" missing");
  if (await hasAll()) return;
  await fetchMirror(mirror, { base });
  if (!(await hasAll())) throw new GitError("A branch has moved since GitHub was asked about it.");
}

/** Where the last fetch found a branch. */
export async function readFetchedTip(mirror: Mirror, name: string): Promise<string | null> {
  return (
    (await listRefs(mirror, REMOTE_BRANCHES + name)).find(({ ref }) => ref === REMOTE_BRANCHES + name)?.sha ?? null
  );
}

async function fetchBranches(mirror: Mirror, base: string): Promise<Fetched> {
  checkBranchName(base);
  // As patterns, because git fails on a plain name that the remote lacks, and would not prune it.
  const refspecs = [...new Set([base, "ralph"])].map((name) => `+refs/heads/${name}*:${REMOTE_BRANCHES}${name}*`);
  refspecs.push("+refs/tags/*:refs/tags/*");
  const refs = await inTurn(mirror, async () => {
    await fetchRefs(mirror, ["--prune", ...refspecs]).catch(async (error: unknown) => {
      if (!(error instanceof GitError && /cannot lock ref|conflict/.test(error.stderr))) throw error;
      // An earlier base such as `release`, which no pattern covers now, stands in the way of `release/2`.
      await askRemote(mirror, "remote", (git) => git.remote(["prune", "origin"]));
      await fetchRefs(mirror, ["--prune", ...refspecs]);
    });
    await packTags(mirror);
    return listRefs(mirror, REMOTE_BRANCHES);
  });
  const tips = refs.map(({ ref, sha }): [string, string] => [ref.slice(REMOTE_BRANCHES.length), sha]);
  if (tips.some(([name]) => name === "ralph")) {
    throw new UserError('The repository has a branch named "ralph", so git cannot create ralph/<number> branches.', {
      hint: "Rename or delete that branch.",
    });
  }
  const branches = new Map(tips.filter(([name]) => name === base || name.startsWith("ralph/")));
  const baseSha = branches.get(base);
  if (!baseSha) throw await missingBase(mirror, `The base branch "${base}" does not exist.`);
  return { base, baseSha, branches };
}

/** A fetch writes a file for each new tag, and thousands of those would slow every git command. */
async function packTags({ dir, git }: Mirror): Promise<void> {
  const folder = join(dir, "refs/tags");
  if (existsSync(folder) && readdirSync(folder).length > 0) await git(["pack-refs"]);
}

/** `args` are refspecs and further flags. */
export async function fetchRefs(mirror: Mirror, args: string[]): Promise<void> {
  // Verbose, because simple-git waits 50 ms after a command that prints nothing.
  const flags = ["--verbose", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"];
  await askRemote(mirror, "fetch", (git) => git.fetch([...flags, "origin", ...args]), FETCH_TIMEOUT_MS);
}

/** Keeps a commit under a full ref name, such as refs/attempts/12/1. */
export async function keepCommit(mirror: Mirror, ref: string, sha: string): Promise<void> {
  checkKeptRef(ref);
  await inTurn(mirror, () => mirror.plain("update-ref", (git) => git.raw("update-ref", ref, `${sha}^{commit}`)));
}

/** The refs at or below `prefix`, which ends at a slash or a whole name. */
async function listRefs(mirror: Mirror, prefix: string): Promise<{ ref: string; sha: string }[]> {
  const format = "--format=%(objectname) %(refname)";
  const stdout = await mirror.plain("for-each-ref", (git) => git.raw("for-each-ref", format, "--", prefix));
  return splitLines(stdout).map((line) => {
    const [sha = "", ref = ""] = line.split(" ");
    return { ref, sha };
  });
}

/** Only for when no workspace of this mirror exists: they borrow its objects. */
export async function collectGarbage(mirror: Mirror): Promise<void> {
  await pruneKept(mirror);
  const due = configVariables({ ...QUIET_SETTINGS, "gc.auto": "2000", "gc.autoDetach": "false" });
  const options = { env: due, timeoutMs: FETCH_TIMEOUT_MS };
  await inTurn(mirror, () => mirror.plainOnline("gc", (git) => git.raw("gc", "--auto", "--quiet"), options));
}

/** Drops the refs of attempts and side work whose commits the remote keeps for good. */
async function pruneKept(mirror: Mirror): Promise<void> {
  const kept = [...(await listRefs(mirror, "refs/attempts/")), ...(await listRefs(mirror, "refs/set-aside/"))];
  if (kept.length === 0) return;
  const lasting = await listLastingTips(mirror);
  const input = [...kept.map(({ sha }) => `${sha}\n`), ...lasting.map((sha) => `^${sha}\n`)].join("");
  // The mirror lacks the heads of other people's pull requests.
  const { stdout } = await mirror.git(["rev-list", "--ignore-missing", "--stdin"], { input });
  const onlyHere = new Set(splitLines(stdout));
  const deletions = kept.filter(({ sha }) => !onlyHere.has(sha)).map(({ ref, sha }) => `delete ${ref} ${sha}\n`);
  await inTurn(mirror, () => mirror.git(["update-ref", "--stdin"], { input: deletions.join("") }));
}

/** The default branch, and each pull request whose branch is gone. Until then, a force-push can take its commits away. */
async function listLastingTips(mirror: Mirror): Promise<string[]> {
  const { baseSha, branches } = await fetchMirror(mirror, { base: null });
  const live = new Set(branches.values());
  const pulls = splitLines(await listRemote(mirror, ["origin", "refs/pull/*/head"]));
  const heads = pulls.flatMap((line) => /^(\w+)\trefs\/pull\/\d+\/head$/.exec(line)?.[1] ?? []);
  return [baseSha, ...heads.filter((sha) => !live.has(sha))];
}

export function checkKeptRef(ref: string): void {
  if (!/^refs\/(?!remotes\/)[^\s:*]+$/.test(ref)) throw new Error(`Work cannot be kept under "${ref}".`);
}

function checkBranchName(name: string): void {
  if (!/^$|^[-/.]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[/.]|[/.]$|\.lock$/u.test(name)) return;
  throw new UserError(`${JSON.stringify(name)} is not a valid branch name.`, { hint: "Correct `base` in the config." });
}

async function readDefaultBranch(mirror: Mirror): Promise<string> {
  const listing = await listRemote(mirror, ["--symref", "origin", "HEAD"]);
  const name = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing)?.[1];
  if (!name) throw await missingBase(mirror, "The repository's default branch does not exist.");
  return name;
}

async function missingBase(mirror: Mirror, message: string): Promise<UserError> {
  if (await listRemote(mirror, ["--heads", "origin"])) {
    return new UserError(message, { hint: "Set `base` for this repo to a branch that exists." });
  }
  return new UserError("The repository is empty.", { hint: "Push a first commit, such as a README." });
}

export function listRemote(mirror: Mirror, args: string[]): Promise<string> {
  return askRemote(mirror, "ls-remote", (git) => git.listRemote(args));
}

function askRemote<T>(
  mirror: Mirror,
  name: string,
  use: (git: SimpleGit) => Promise<T>,
  timeoutMs = 120_000,
): Promise<T> {
  return callRemote(mirror.remote, mirror.signal, () => mirror.plainOnline(name, use, { timeoutMs }));
}

async function repair({ dir, plain }: Mirror): Promise<void> {
  mkdirSync(join(dir, "refs"), { recursive: true, mode: 0o700 });
  const refs = readdirSync(join(dir, "refs"), { recursive: true, encoding: "utf8" }).map((name) => join("refs", name));
  for (const name of [...readdirSync(dir), ...refs]) {
    const stats = lstatSync(join(dir, name));
    // A power cut leaves empty files, and one empty ref stops every fetch.
    const stale = name.endsWith(".lock") || name === "gc.pid" || name === "packed-refs.new" || stats.size === 0;
    if (stats.isFile() && stale) rmSync(join(dir, name));
  }
  if (["HEAD", "config", "objects/pack"].every((name) => existsSync(join(dir, name)))) return;
  await plain("init", (git) => git.init(true, ["--template=", OBJECT_FORMAT]), {
    env: { GIT_DEFAULT_REF_FORMAT: "files" },
  });
}
