import { isDeepStrictEqual } from "node:util";
import { identityVariables } from "../git/environment.ts";
import type { Identity } from "../git/installation.ts";
import { splitNul } from "../git/run-git.ts";
import { resolveRevision } from "./history.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";
import { isOwnMessage, isSalvage, type MessageForm, planForm, renderInForm } from "./plan-message.ts";
import { type TreeEntry, treeWith } from "./trees.ts";

export interface LoggedCommit {
  sha: string;
  tree: string;
  parents: string[];
  message: string;
  /** Its author, committer and dates, as git's variables. */
  people: Record<string, string>;
}

/** A branch's head, and the tip of the base that it goes into. */
export interface BranchTips {
  head: string;
  base: string;
  identity: Identity;
}

const PEOPLE = Object.entries({
  GIT_AUTHOR_NAME: "%an",
  GIT_AUTHOR_EMAIL: "%ae",
  GIT_AUTHOR_DATE: "%aI",
  GIT_COMMITTER_NAME: "%cn",
  GIT_COMMITTER_EMAIL: "%ce",
  GIT_COMMITTER_DATE: "%cI",
});
const SAMPLED_COMMITS = 20;

/** Oldest first. `range` is what `git log` takes. */
export async function logCommits(mirror: Mirror, range: string[]): Promise<LoggedCommit[]> {
  const format = ["%H", "%T", "%P", ...PEOPLE.map(([, field]) => field), "%B"].join("%n");
  const { stdout } = await mirror.git(["log", "-z", "--reverse", "--topo-order", `--format=${format}`, ...range, "--"]);
  return splitNul(stdout).map((entry) => {
    const [sha = "", tree = "", parents = "", ...rest] = entry.split("\n");
    const people = Object.fromEntries(PEOPLE.map(([name], index) => [name, rest[index] ?? ""]));
    const message = rest.slice(PEOPLE.length).join("\n").trim();
    return { sha, tree, parents: parents.split(" ").filter(Boolean), message, people };
  });
}

/** The latest messages that others wrote on the branch, and those on the base, newest first. */
export function readMessages(mirror: Mirror, { head, base }: BranchTips): Promise<[string[], string[]]> {
  const read = async (...range: string[]): Promise<string[]> => {
    const flags = ["-z", "--no-merges", `--max-count=${SAMPLED_COMMITS}`, "--format=%B"];
    return splitNul((await mirror.git(["log", ...flags, ...range, "--"])).stdout).filter((it) => !isOwnMessage(it));
  };
  return Promise.all([read(head, `^${base}`), read(base)]);
}

export async function readForm(mirror: Mirror, tips: BranchTips): Promise<MessageForm> {
  return planForm(...(await readMessages(mirror, tips)));
}

/** The head once ralph's own unpushed commits have the form of the repo's. A pushed one can never be reworded. */
export async function followForm(mirror: Mirror, tips: BranchTips): Promise<string> {
  const commits = await logCommits(mirror, [tips.head, ...NOT_ON_REMOTE]);
  if (!commits.some(({ message }) => isOwnMessage(message))) return tips.head;
  const form = await readForm(mirror, tips);
  const edit = rewordingOwn((message) => renderInForm(message, form, tips.identity));
  return (await rewriteCommits(mirror, commits, { edit })) ?? tips.head;
}

/**
 * The head once its unpushed commits have the owner's current address. GitHub may have refused an earlier one as private.
 * The commits in `not` are left alone, and so are those of tags, which are other people's.
 */
export async function withCurrentEmail(
  mirror: Mirror,
  { head, not, identity }: { head: string; not: string[]; identity: Identity },
): Promise<string> {
  const edit = (commit: LoggedCommit): LoggedCommit => {
    const { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_EMAIL: committer } = commit.people;
    if (committer === identity.email) return commit;
    const people = { ...commit.people, GIT_COMMITTER_NAME: identity.name, GIT_COMMITTER_EMAIL: identity.email };
    // A commit that was cherry-picked keeps its author.
    if (email !== committer) return { ...commit, people };
    // A sign-off has to name the author.
    const message = commit.message.replaceAll(`${name} <${email}>`, () => `${identity.name} <${identity.email}>`);
    return { ...commit, message, people: { ...people, ...identityVariables(identity) } };
  };
  const commits = await logCommits(mirror, [head, ...NOT_ON_REMOTE, "--tags", ...not]);
  return (await rewriteCommits(mirror, commits, { edit })) ?? head;
}

interface Rewrite {
  /** Gives a commit another message or other people. */
  edit: (commit: LoggedCommit) => LoggedCommit;
  /** By commit, the entries that replace what it wrote, in it and in all that follow it. */
  undo?: Map<string, TreeEntry[]>;
}

/** An edit that changes only the messages that ralph wrote. */
export function rewordingOwn(reword: (message: string) => string): Rewrite["edit"] {
  return (commit) => (isOwnMessage(commit.message) ? { ...commit, message: reword(commit.message) } : commit);
}

/** Rebuilds the commits that change, and drops a salvage that ends up empty. Returns what the last one became. */
export async function rewriteCommits(
  mirror: Mirror,
  commits: LoggedCommit[],
  { edit, undo }: Rewrite,
): Promise<string | null> {
  const done = new Map<string, { sha: string; undone: TreeEntry[] }>();
  let last: string | null = null;
  for (const commit of commits) {
    const parents = commit.parents.map((sha) => done.get(sha)?.sha ?? sha);
    const inherited = commit.parents.flatMap((sha) => done.get(sha)?.undone ?? []);
    const undone = [...new Set([...inherited, ...(undo?.get(commit.sha) ?? [])])];
    const tree = undone.length > 0 ? await treeWith(mirror, commit.sha, undone) : commit.tree;
    const wanted = { ...edit(commit), tree, parents };
    last = isDeepStrictEqual(wanted, commit) ? commit.sha : await rebuild(mirror, wanted);
    done.set(commit.sha, { sha: last, undone });
  }
  return last;
}

async function rebuild(mirror: Mirror, commit: LoggedCommit): Promise<string> {
  const { tree, parents, message } = commit;
  const [first] = parents;
  if (first && isSalvage(message) && tree === (await resolveRevision(mirror, `${first}^{tree}`))) return first;
  return writeCommit(mirror, commit);
}

/** Makes a commit with this tree, parents, message and people. `flags` and `env` are added for `git commit-tree`. */
export async function writeCommit(
  mirror: Mirror,
  { tree, parents, message, people }: LoggedCommit,
  { flags = [], env = {} }: { flags?: string[]; env?: Record<string, string> } = {},
): Promise<string> {
  const args = ["commit-tree", ...flags, tree, ...[...new Set(parents)].flatMap((parent) => ["-p", parent])];
  return (await mirror.git(args, { input: `${message}\n`, env: { ...people, ...env } })).stdout.trim();
}
