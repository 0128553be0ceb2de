import { identityVariables } from "../git/environment.ts";
import type { Identity } from "../git/installation.ts";
import { causeIn, GitError, splitNul } from "../git/run-git.ts";
import { mergeBase } from "./history.ts";
import { resolveByRules } from "./merge-rules.ts";
import type { Mirror } from "./mirror.ts";

export type Conflict = { kind: "conflict"; files: string[] };
/** `byRule` are the files in which both sides were kept. */
type Merge = { kind: "merged"; sha: string; byRule?: string[] } | Conflict;

interface MergeRequest {
  /** Both are full commit ids. */
  ours: string;
  theirs: string;
  message: string;
  identity: Identity;
  /** The base's tip, if its rules for keeping both sides of a conflict are to apply. */
  rulesFrom?: string;
}

/** Merges with git alone. When one side contains the other, that side is the result. No ref moves. */
export async function mergeCommits(
  mirror: Mirror,
  { ours, theirs, message, identity, rulesFrom }: MergeRequest,
): Promise<Merge> {
  const fork = await mergeBase(mirror, ours, theirs);
  if (fork === theirs) return { kind: "merged", sha: ours };
  if (fork === ours) return { kind: "merged", sha: theirs };
  const merge = await mergeTrees(mirror, ours, theirs, rulesFrom);
  if (merge.kind === "conflict") return merge;
  const sha = await commitTree(mirror, { tree: merge.tree, parents: [ours, theirs], message, identity });
  return { kind: "merged", sha, ...(merge.byRule && { byRule: merge.byRule }) };
}

export async function mergeTrees(
  mirror: Mirror,
  ours: string,
  theirs: string,
  rulesFrom?: string,
): Promise<{ kind: "clean"; tree: string; byRule?: string[] } | Conflict> {
  const flags = ["--write-tree", "-z", "--name-only", "--no-messages"];
  const { stdout, stderr, exitCode } = await mirror.git(["merge-tree", ...flags, ours, theirs], { accept: [1] });
  const [tree, ...files] = splitNul(stdout);
  // An unknown commit exits with 1 as a conflict does, but prints no tree.
  if (!tree) throw new GitError(`git merge-tree failed: ${causeIn(stderr)}`);
  if (exitCode === 0) return { kind: "clean", tree };
  const resolved = rulesFrom && (await resolveByRules(mirror, { ours, theirs, base: rulesFrom, files }));
  return resolved ? { kind: "clean", tree: resolved, byRule: files } : { kind: "conflict", files };
}

/** Makes a commit. `tree` is a tree, or a commit whose tree is taken. */
export async function commitTree(
  mirror: Mirror,
  { tree, parents, message, identity }: { tree: string; parents: string[]; message: string; identity: Identity },
): Promise<string> {
  const args = ["commit-tree", `${tree}^{tree}`, ...[...new Set(parents)].flatMap((parent) => ["-p", parent])];
  const input = `${message.replaceAll("\0", "").trim()}\n`;
  return (await mirror.git(args, { input, env: identityVariables(identity) })).stdout.trim();
}
