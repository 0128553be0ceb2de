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
  const reword = (message: string): string => renderInForm(message, form, tips.identity);
  return (await rewriteCommits(mirror, commits, { reword, undo: new Map() })) ?? tips.head;
}

interface Rewrite {
  /** Applied to ralph's own messages. */
  reword: (message: string) => string;
  /** By commit, the entries that replace what it wrote, in it and in all that follow it. */
  undo: Map<string, TreeEntry[]>;
}

/** Rebuilds the commits that change, and drops a salvage that ends up empty. Returns what the last one became. */
export async function rewriteCommits(
  mirror: Mirror,
  commits: LoggedCommit[],
  { reword, undo }: Rewrite,
): Promise<string | null> {
  const done = new Map<string, { sha: string; undone: TreeEntry[] }>();
  let last: string | null = null;
  for (const commit of commits) {
    const parents = commit.parents.map((sha) => done.get(sha)?.sha ?? sha);
    const inherited = commit.parents.flatMap((sha) => done.get(sha)?.undone ?? []);
    const undone = [...new Set([...inherited, ...(undo.get(commit.sha) ?? [])])];
    const tree = undone.length > 0 ? await treeWith(mirror, commit.sha, undone) : commit.tree;
    const message = isOwnMessage(commit.message) ? reword(commit.message) : commit.message;
    const isSame = tree === commit.tree && message === commit.message && parents.join() === commit.parents.join();
    last = isSame ? commit.sha : await rebuild(mirror, { ...commit, tree, parents, message });
    done.set(commit.sha, { sha: last, undone });
  }
  return last;
}

async function rebuild(mirror: Mirror, { tree, parents, message, people }: LoggedCommit): Promise<string> {
  const [first] = parents;
  if (first && isSalvage(message) && tree === (await resolveRevision(mirror, `${first}^{tree}`))) return first;
  const args = ["commit-tree", tree, ...[...new Set(parents)].flatMap((parent) => ["-p", parent])];
  return (await mirror.git(args, { input: `${message}\n`, env: people })).stdout.trim();
}
