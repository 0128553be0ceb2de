// Questions that git answers. Those asked of commit ids always get the same answer, so it is kept.
import { tryGit } from "./bare-repo.ts";
import type { Repo } from "./model.ts";
import { toTimestamp } from "./world.ts";

export type CommitFacts = {
  sha: string;
  tree: string;
  parents: string[];
  author: { name: string; email: string; date: string };
  committer: { name: string; email: string; date: string };
  message: string;
};
export type FileDiff = {
  path: string;
  previousPath: string | undefined;
  status: "added" | "removed" | "renamed" | "modified";
  sha: string;
  patch: string;
  additions: number;
  deletions: number;
};

const answers = new WeakMap<Repo, Map<string, { ok: boolean; out: string }>>();
const commits = new WeakMap<Repo, Map<string, CommitFacts>>();
const STATUSES = { A: "added", D: "removed", R: "renamed" } as const;

function ask(repo: Repo, args: string[]): { ok: boolean; out: string } {
  const known = answers.get(repo) ?? new Map();
  const key = args.join("\0");
  const answer = known.get(key) ?? tryGit(repo.dir, args);
  // An error may be an object that has not been pushed yet.
  if (!answer.error) answers.set(repo, known.set(key, answer));
  return answer;
}

export function isAncestor(repo: Repo, ancestor: string, descendant: string): boolean {
  return (
    ancestor === descendant || commitsBetween(repo, ancestor, descendant).some((it) => it.parents.includes(ancestor))
  );
}

/** Those in `to` that `from` lacks, oldest first. */
export function commitsBetween(repo: Repo, from: string, to: string): CommitFacts[] {
  return listCommits(repo, ["--reverse", `${from}..${to}`]);
}

export function shareHistory(repo: Repo, one: string, other: string): boolean {
  return isAncestor(repo, one, other) || ask(repo, ["merge-base", one, other]).ok;
}

/** The merged tree, or null on a conflict. */
export function mergedTree(repo: Repo, base: string, head: string): string | null {
  if (isAncestor(repo, base, head)) return readCommit(repo, head).tree;
  const { ok, out } = ask(repo, ["merge-tree", "--write-tree", base, head]);
  return ok ? out.trim() : null;
}

/** Puts the commit id in place of a leading branch, tag or HEAD. Undefined if it names none. */
function pinned(repo: Repo, expression: string): string | undefined {
  const [, name = "", rest = ""] = /^([^:~^]*)(.*)$/s.exec(expression) ?? [];
  const ref = name === "HEAD" ? repo.defaultBranch : name;
  const tip = ["", "refs/", "refs/heads/", "refs/tags/"].map((prefix) => repo.refs.get(prefix + ref)).find(Boolean);
  const sha = tip ?? (/^[0-9a-f]{7,40}$/.test(name) ? name : undefined);
  return sha && sha + rest;
}

export function findObject(repo: Repo, expression: string): { sha: string; type: string } | undefined {
  const name = pinned(repo, expression);
  if (!name) return undefined;
  if ([...repo.refs].some(([ref, sha]) => sha === name && ref.startsWith("refs/heads/"))) {
    return { sha: name, type: "commit" };
  }
  const sha = ask(repo, ["rev-parse", "--verify", name]);
  const type = sha.ok ? ask(repo, ["cat-file", "-t", sha.out.trim()]) : sha;
  return type.ok ? { sha: sha.out.trim(), type: type.out.trim() } : undefined;
}

export function findCommit(repo: Repo, expression: string): string | undefined {
  const object = findObject(repo, expression);
  return object?.type === "commit" ? object.sha : undefined;
}

export function readBlob(repo: Repo, sha: string): string {
  return ask(repo, ["cat-file", "blob", sha]).out;
}

export function listTree(
  repo: Repo,
  sha: string,
  recursive = false,
): { mode: string; type: string; sha: string; path: string }[] {
  const { out } = ask(repo, ["ls-tree", "-z", ...(recursive ? ["-r"] : []), sha]);
  return [...out.matchAll(/(\d+) (\w+) (\w+)\t([^\0]*)\0/g)].map(([, mode = "", type = "", sha = "", path = ""]) => ({
    mode,
    type,
    sha,
    path,
  }));
}

export function readCommit(repo: Repo, sha: string): CommitFacts {
  return commits.get(repo)?.get(sha) ?? (listCommits(repo, ["-1", sha])[0] as CommitFacts);
}

/** Newest first. */
export function listCommits(repo: Repo, revisions: string[]): CommitFacts[] {
  const format = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B";
  const entries = ask(repo, ["log", "-z", format, ...revisions]).out.split("\0");
  return entries.filter(Boolean).map((entry) => {
    const [sha = "", tree = "", parents = "", ...rest] = entry.split("\n");
    const who = ([name = "", email = "", at]: string[]) => ({ name, email, date: toTimestamp(Number(at) * 1000) });
    const people = { author: who(rest), committer: who(rest.slice(3)) };
    const message = rest.slice(6).join("\n").trim();
    const commit = { sha, tree, parents: parents.split(" ").filter(Boolean), ...people, message };
    commits.set(repo, (commits.get(repo) ?? new Map()).set(sha, commit));
    return commit;
  });
}

export function diffFiles(repo: Repo, base: string, head: string): FileDiff[] {
  const { out } = ask(repo, ["diff", "-M", "-z", "--raw", "--no-abbrev", "-p", `${base}...${head}`]);
  const patches = out.slice(out.indexOf("\0\0") + 2).split(/^diff --git .*\n/m);
  const entries = out.matchAll(/:\d+ \d+ \w+ (\w+) (?:R\d+\0([^\0]+)|([ADMT]))\0([^\0]+)\0/g);
  return [...entries].map(([, sha = "", previousPath, letter = "R", path = ""], index) => {
    const patch = /^@@ [\s\S]*/m.exec(patches[index + 1] ?? "")?.[0].replace(/\n$/, "") ?? "";
    const counts = { additions: patch.match(/^\+/gm)?.length ?? 0, deletions: patch.match(/^-/gm)?.length ?? 0 };
    return { path, previousPath, status: STATUSES[letter as "A"] ?? "modified", sha, patch, ...counts };
  });
}

/** Where a line of `from` is in `to`, or null if it was changed. */
export function followLine(repo: Repo, path: string, line: number, from: string, to: string): number | null {
  if (from === to) return line;
  let shift = 0;
  const { out } = ask(repo, ["diff", "-U0", from, to, "--", path]);
  for (const [, first, removed = "1", added = "1"] of out.matchAll(/^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/gm)) {
    if (line >= Number(first) && line < Number(first) + Number(removed)) return null;
    if (line > Number(first)) shift += Number(added) - Number(removed);
  }
  return line + shift;
}

/** The stand-in knows no keys, so any signature counts as verified. */
export function isSigned(repo: Repo, sha: string): boolean {
  return /^gpgsig /m.test(ask(repo, ["cat-file", "commit", sha]).out.split("\n\n")[0] ?? "");
}
