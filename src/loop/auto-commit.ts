import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { type Git, GitError, splitLines } from "../git/run-git.ts";
import { type Secrets, withholdSecrets } from "../system/secrets.ts";
import { count, oneLine, tail, terminalText, truncate } from "../text/plain-text.ts";
import { type DirtySnapshot, type FileChange, fingerprint, readStatus } from "../workspace/changes.ts";
import {
  commitChanges,
  LARGEST_SALVAGED_BYTES,
  PATHS_FROM_INPUT,
  pathInput,
  sortChanges,
} from "../workspace/salvage.ts";
import { readRegularFile, statInside } from "../workspace/untrusted-files.ts";
import type { Emit } from "./core/events.ts";
import type { Checkout } from "./core/task.ts";
import { renderByproducts } from "./output/render-lines.ts";

export type AutoCommit =
  | { kind: "nothing" }
  | { kind: "committed"; sha: string }
  /** `output` is the end of what git and its hooks printed. */
  | { kind: "refused"; reason: string; output: string };

interface Request {
  /** The person's uncommitted edits. */
  theirs: DirtySnapshot;
  /** What `--verify` wrote. */
  byproducts: DirtySnapshot;
  finalText: string;
  secrets: Secrets;
  emit: Emit;
}

const OUTPUT_CHARS = 6000;
/** What git keeps in its folder while each operation is unfinished. */
const UNFINISHED = Object.entries({
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
});

/** Commits what is safe to commit. If git refuses, the work stays where it is. */
export async function autoCommit({ git, tree }: Checkout, request: Request): Promise<AutoCommit> {
  if (!git) return { kind: "nothing" };
  const { secrets, emit } = request;
  try {
    return await commitSafe(git, tree, request, 1);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const clean = (text: string): string => withholdSecrets(terminalText(secrets.redact(text)), secrets);
    const reason = clean(error.message);
    emit({ kind: "warning", text: `The changes stay uncommitted: ${reason}` });
    return { kind: "refused", reason, output: tail(clean(error.stderr).trim(), OUTPUT_CHARS) };
  }
}

async function commitSafe(git: Git, tree: string, request: Request, retries: number): Promise<AutoCommit> {
  const { head, changes } = await readStatus(git);
  const safe = await chooseSafe(git, tree, changes, request);
  if (safe.length === 0) return { kind: "nothing" };
  await checkNothingUnfinished(git, tree);
  const message = renderCommitMessage(request.finalText, safe);
  const contents = (): string => safe.map((change) => fingerprint(tree, change)).join();
  const before = contents();
  const made = await commitChanges(git, { head, changes: safe, message }).catch((error: unknown) => {
    // A formatting hook mends the files and then fails, for the person to commit again.
    if (error instanceof GitError && retries > 0 && contents() !== before) return null;
    throw error;
  });
  if (!made) return commitSafe(git, tree, request, retries - 1);
  if (!made.sha) return { kind: "nothing" };
  // What a hook adds during `git commit --only` goes into the commit, but not into the index.
  if (contents() !== before) await git(["reset", "--quiet", ...PATHS_FROM_INPUT], pathInput(made.salvaged));
  request.emit({ kind: "committed", sha: made.sha, subject: message.split("\n", 1)[0] ?? "" });
  return { kind: "committed", sha: made.sha };
}

/** Warns of each change that it leaves out. */
async function chooseSafe(git: Git, tree: string, changes: FileChange[], request: Request): Promise<FileChange[]> {
  const { theirs, byproducts, secrets, emit } = request;
  const { safe, left } = await sortChanges(git, changes, { tree, before: theirs, changedAgain: "leave" });
  const gone = Object.entries(theirs).filter(([path, print]) => print !== "absent" && !statInside(tree, path));
  const reasonToLeave = (change: FileChange): string | null => {
    const isMoved = ([path, print]: [string, string]): boolean =>
      change.isNew && (basename(path) === basename(change.path) || print === fingerprint(tree, change));
    const [origin] = gone.find(isMoved) ?? [];
    if (origin) return `it may be ${origin}, which had uncommitted edits before`;
    const text = readRegularFile(tree, change.path, LARGEST_SALVAGED_BYTES)?.toString("latin1") ?? "";
    return secrets.foundIn(text) ? "it holds one of your tokens" : null;
  };
  // A new file stays out for good, since the agent rewrites a report whenever it runs the same checks.
  const isByproduct = (change: FileChange): boolean =>
    Object.hasOwn(byproducts, change.path) && (change.isNew || byproducts[change.path] === fingerprint(tree, change));
  const written = safe.filter(isByproduct).map(({ path }) => path);
  if (written.length > 0) emit({ kind: "warning", text: renderByproducts(written) });
  const judged = safe
    .filter((change) => !isByproduct(change))
    .map((change) => ({ change, path: change.path, reason: reasonToLeave(change) }));
  for (const { path, reason } of [...left, ...judged]) {
    if (reason) emit({ kind: "warning", text: `Not committed: ${path} (${reason}).` });
  }
  return judged.flatMap(({ change, reason }) => (reason ? [] : change));
}

/** Even staging a file would put it into the commit that ends the operation. */
async function checkNothingUnfinished(git: Git, tree: string): Promise<void> {
  const { stdout } = await git(["rev-parse", ...UNFINISHED.flatMap(([name]) => ["--git-path", name])]);
  const found = UNFINISHED[splitLines(stdout).findIndex((path) => existsSync(resolve(tree, path)))];
  if (found) throw new GitError(`a ${found[1]} is in progress.`);
}

const TAG = /<commit_message>((?:(?!<commit_message>).)*?)<\/commit_message>/gis;
const LONGEST_SUBJECT = 72;

/** The agent's last `<commit_message>`, or else one that names what changed. */
export function renderCommitMessage(
  finalText: string,
  changes: Pick<FileChange, "path" | "isNew" | "deleted">[],
): string {
  const written = terminalText([...finalText.matchAll(TAG)].at(-1)?.[1] ?? "").trim();
  if (written) return truncate(written, 10_000);
  const verbs = changes.map(({ isNew, deleted }) => (deleted ? "Remove" : isNew ? "Add" : "Update"));
  const verb = new Set(verbs).size === 1 ? verbs[0] : "Update";
  const paths = changes.map(({ path }) => oneLine(path));
  const subject = `${verb} ${paths.join(", ")}`;
  if (subject.length <= LONGEST_SUBJECT) return subject;
  const body = paths.slice(0, 50).map((path, index) => `${verbs[index]} ${path}`);
  return [`${verb} ${count(paths.length, "file")}`, "", ...body].join("\n");
}
