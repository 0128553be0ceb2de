import { dirname } from "node:path";
import type { DiffStat } from "../evidence/flag.ts";
import { splitNul } from "../git/run-git.ts";
import { decodeText } from "../text/encoding.ts";
import { truncate } from "../text/plain-text.ts";
import type { Mirror } from "./mirror.ts";

interface Commit {
  sha: string;
  subject: string;
  body: string;
  /** Milliseconds since the epoch. */
  committedAt: number;
}

const LONGEST_FILE_BYTES = 1024 * 1024;
const LITERAL_PATHS = { GIT_LITERAL_PATHSPECS: "1" };

/** Whether `b` contains `a`. A commit contains itself. */
export async function isAncestor(mirror: Mirror, a: string, b: string): Promise<boolean> {
  return a === b || (await mirror.git(["merge-base", "--is-ancestor", "--", a, b], { accept: [1] })).exitCode === 0;
}

export async function hasCommit(mirror: Mirror, sha: string): Promise<boolean> {
  return (await resolveRevision(mirror, `${sha}^{commit}`)) !== null;
}

export async function resolveRevision(mirror: Mirror, revision: string): Promise<string | null> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", revision];
  return (await mirror.git(args, { accept: [1] })).stdout.trim() || null;
}

export async function mergeBase(mirror: Mirror, a: string, b: string): Promise<string | null> {
  return (await mirror.git(["merge-base", "--", a, b], { accept: [1] })).stdout.trim() || null;
}

/** The commits in `head` and in none of `not`, oldest first. */
export async function listCommits(mirror: Mirror, { head, not }: { head: string; not: string[] }): Promise<Commit[]> {
  const format = ["-z", "--reverse", "--topo-order", "--format=%H%n%ct%n%s%n%b"];
  const range = ["--end-of-options", head, ...not.map((sha) => `^${sha}`), "--"];
  const stdout = await mirror.plain("log", (git) => git.raw("log", ...format, ...range));
  return splitNul(stdout).map((entry) => {
    const [sha = "", seconds, subject = "", ...body] = entry.split("\n");
    return { sha, subject, body: body.join("\n").trim(), committedAt: Number(seconds) * 1000 };
  });
}

/** The size of the change as a pull request shows it: against the merge base. */
export async function diffStat(mirror: Mirror, baseSha: string, head: string): Promise<DiffStat> {
  const summary = await mirror.plain("diff", (git) => git.diffSummary(["--numstat", `${baseSha}...${head}`, "--"]));
  return { files: summary.changed, additions: summary.insertions, deletions: summary.deletions };
}

/** The text of a regular file in a commit, up to 1 MB of it. A link or a folder gives null. */
export async function readFileAt(mirror: Mirror, sha: string, path: string): Promise<string | null> {
  const file = (await listTree(mirror, sha, path)).find((entry) => entry.path === path);
  if (!file) return null;
  return decodeText((await mirror.git(["cat-file", "blob", file.blob], { maxBytes: LONGEST_FILE_BYTES })).bytes);
}

/** The regular files directly in `folders` ("" is the top), as paths from the top, folder by folder. */
export async function listFilesAt(mirror: Mirror, sha: string, ...folders: string[]): Promise<string[]> {
  const names = folders.map((folder) => folder.replace(/\/+$/, "") || ".");
  const files = await listTree(mirror, sha, ...names.map((name) => `${name}/`));
  return names.flatMap((name) => files.map(({ path }) => path).filter((path) => dirname(path) === name));
}

/** What `to` did to `paths` (none: to anything) since it parted from `from`: its commit messages, then its diff. */
export async function changesBetween(
  mirror: Mirror,
  from: string,
  to: string,
  paths: string[],
  maxChars: number,
): Promise<string> {
  const options = { env: LITERAL_PATHS, maxBytes: maxChars * 4 + 4 };
  const only = ["--", ...paths];
  const [log, diff] = await Promise.all([
    mirror.git(["log", "--no-merges", "--format=%h %B", "--end-of-options", `${from}..${to}`, ...only], options),
    mirror.git(["diff", "--end-of-options", `${from}...${to}`, ...only], options),
  ]);
  const messages = truncate(log.stdout.trim(), Math.floor(maxChars / 3));
  return truncate(`${messages}\n\n${diff.stdout}`.trim(), maxChars);
}

async function listTree(mirror: Mirror, sha: string, ...paths: string[]): Promise<{ path: string; blob: string }[]> {
  const args = ["ls-tree", "-z", "--end-of-options", sha, ...paths];
  const stdout = await mirror.plain("ls-tree", (git) => git.raw(args), { env: LITERAL_PATHS });
  return splitNul(stdout).flatMap((entry) => {
    const [, blob, name] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    return blob && name ? [{ path: name, blob }] : [];
  });
}

/** The message for one commit that stands for all of these. */
export function joinMessages(commits: readonly Commit[]): string {
  return commits
    .map(({ subject, body }) => `${subject}\n\n${body}`.trim())
    .join("\n\n")
    .trim();
}
