import { identityVariables } from "../git/environment.ts";
import type { Secrets } from "../system/secrets.ts";
import { gistOf, oneLine, truncate } from "../text/plain-text.ts";
import { readStatus } from "./changes.ts";
import { fetchCommits } from "./fetch-commits.ts";
import type { Workspace } from "./record.ts";
import { workspaceGit } from "./repository.ts";
import { type CommandResult, runCommand } from "./run-command.ts";
import { stageChanges } from "./salvage.ts";
import { type TreeEntry, treeWith } from "./trees.ts";

/** A workspace in which `setup` has run, and no agent. */
export interface HookRun {
  workspace: Workspace;
  /** When all the runs of hooks together must be over, by `performance.now()`. */
  deadline: number;
  logFile: string;
  secrets: Secrets;
}

interface HookVerdict {
  /** The commit of all that passed, as the hooks left it. It is in the mirror. Null if nothing passed. */
  commit: string | null;
  /** From path to what the hooks said. */
  refused: Map<string, string>;
}

const HAS_HOOKS =
  'for name in pre-commit prepare-commit-msg commit-msg; do test -x "$(git rev-parse --git-path hooks)/$name" && exit 0; done; exit 1';
const CHECK_MESSAGE =
  'file=$(git rev-parse --git-path COMMIT_EDITMSG); printenv RALPH_MESSAGE >"$file"; git hook run --ignore-missing commit-msg -- "$file"';
const COMMIT = 'git -c commit.gpgSign=false commit --quiet --allow-empty --message="$RALPH_MESSAGE"';
/** Enough to find two or three refused files among hundreds. */
const MOST_TRIALS = 32;
const LONGEST_REASON = 110;

export async function hasHooks(hooks: HookRun): Promise<boolean> {
  return (await run(hooks, HAS_HOOKS, "")).exitCode !== 1;
}

export async function acceptsMessage(hooks: HookRun, message: string): Promise<boolean> {
  return (await run(hooks, CHECK_MESSAGE, message)).kind === "passed";
}

/** Commits as many of `files` on `parent` as the hooks accept. A refused group is split, until the files to blame are found. */
export async function commitWithHooks(
  hooks: HookRun,
  { parent, files, message }: { parent: string; files: TreeEntry[]; message: string },
): Promise<HookVerdict> {
  const verdict: HookVerdict = { commit: null, refused: new Map() };
  const accepted: TreeEntry[] = [];
  let trials = 0;
  const offer = async (group: TreeEntry[], lastReason: string): Promise<void> => {
    const mayTry = trials++ < MOST_TRIALS && (trials === 1 || performance.now() < hooks.deadline);
    const result = mayTry ? await tryFiles(hooks, parent, [...accepted, ...group], message) : null;
    if (result?.kind === "passed") {
      accepted.push(...group);
      verdict.commit = (await workspaceGit(hooks.workspace)(["rev-parse", "--verify", "HEAD"])).stdout.trim();
      return;
    }
    const reason = result ? reasonIn(result) : lastReason;
    if (result && group.length > 1) for (const part of split(group, result.output)) await offer(part, reason);
    else for (const { path } of group) verdict.refused.set(path, reason);
  };
  if (files.length > 0) await offer(files, "");
  if (verdict.commit) await fetchCommits(hooks.workspace, [verdict.commit]);
  return verdict;
}

async function tryFiles(hooks: HookRun, parent: string, files: TreeEntry[], message: string): Promise<CommandResult> {
  const { workspace } = hooks;
  const git = workspaceGit(workspace, workspace.signal);
  await git(["reset", "--quiet", "--hard", parent]);
  await git(["read-tree", "--reset", "-u", await treeWith(workspace.mirror, parent, files)]);
  const first = await run(hooks, COMMIT, message);
  if (first.kind !== "failed") return first;
  // A formatting hook mends the files and then fails, for its user to commit again.
  const paths = new Set(files.map(({ path }) => path));
  const mended = (await readStatus(git)).changes.filter(({ path, unstaged }) => unstaged && paths.has(path));
  if (mended.length === 0) return first;
  await stageChanges(git, mended);
  return run(hooks, COMMIT, message);
}

/** The files that the hook did not name, and then those that it did; or else two halves. */
function split(group: TreeEntry[], output: string): TreeEntry[][] {
  const named = group.filter(({ path }) => output.includes(path));
  if (named.length > 0 && named.length < group.length) return [group.filter((it) => !named.includes(it)), named];
  return [group.slice(0, group.length >> 1), group.slice(group.length >> 1)];
}

function reasonIn({ kind, exitCode, output }: CommandResult): string {
  if (kind === "timeout") return "it did not finish within command_timeout";
  return truncate(oneLine(gistOf(output)), LONGEST_REASON) || `exit code ${exitCode ?? "unknown"}`;
}

async function run(hooks: HookRun, command: string, message: string): Promise<CommandResult> {
  const { workspace, deadline, logFile, secrets } = hooks;
  const { identity, signal } = workspace;
  const env = { ...identityVariables(identity), RALPH_MESSAGE: message };
  const timeoutMs = Math.max(1000, Math.ceil(deadline - performance.now()));
  const result = await runCommand(workspace, { command, env, timeoutMs, signal, logFile, secrets });
  // Being stopped is no verdict on the files.
  signal?.throwIfAborted();
  return result;
}
