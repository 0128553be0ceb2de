import { posix } from "node:path";
import { type Git, GitError, splitNul } from "../git/run-git.ts";
import type { LeftFile } from "../model/branch.ts";
import { listPrivateKeys } from "../system/secrets.ts";
import { type DirtySnapshot, type FileChange, fingerprint, generatedFolder, readBlobId } from "./changes.ts";
import { addedItems, listConflictMarkers } from "./file-contents.ts";
import { readRegularFile, statInside } from "./untrusted-files.ts";

export interface SalvageRules {
  /** The top of the checkout, where `git` runs too. */
  tree: string;
  /** What was uncommitted before the agent started. */
  before: DirtySnapshot;
  /** What to do with such a path if the agent changed it further. A person's edits must be left. */
  changedAgain: "commit" | "leave";
  /** Paths that are never committed. */
  never?: string[];
}

export const HOLDS_MARKERS = "it holds conflict markers";

/** Sorts changes into what may be committed and what is left, with the reason. What was there before is in neither. */
export async function sortChanges(
  git: Git,
  changes: FileChange[],
  rules: SalvageRules,
): Promise<{ safe: FileChange[]; left: LeftFile[] }> {
  const wasDirty = ({ path }: FileChange): boolean => Object.hasOwn(rules.before, path);
  // Under a `text` rule or a filter, a file with the very bytes that were committed can look changed.
  const isAsCommitted = ({ path, committed }: FileChange): boolean =>
    committed !== undefined && committed === readBlobId(rules.tree, path, LARGEST_SALVAGED_BYTES);
  const own = changes
    .filter((change) => !wasDirty(change) || rules.before[change.path] !== fingerprint(rules.tree, change))
    .filter((change) => !isAsCommitted(change));
  const generated = await listUntrackedGenerated(git, own);
  const safe: FileChange[] = [];
  const left = new Map<string, string>();
  for (const change of own) {
    const folder = change.isNew ? generatedFolder(change.path) : null;
    if (folder && generated.has(folder)) {
      left.set(`${folder}/`, "it holds dependencies or build output");
      continue;
    }
    const mixed = wasDirty(change) && rules.changedAgain === "leave";
    const reason = mixed ? "it had uncommitted edits before" : await reasonToLeave(git, change, rules);
    if (reason) left.set(change.path, reason);
    else safe.push(change);
  }
  return { safe, left: [...left].map(([path, reason]) => ({ path, reason })) };
}

/** Commits just these changes on `head`, with the repository's hooks if `git` runs them. Throws unless HEAD moved. */
export async function commitChanges(
  git: Git,
  { head, changes, message }: { head: string | null; changes: FileChange[]; message: string },
): Promise<{ sha: string | null; salvaged: string[] }> {
  if (changes.length === 0) return { sha: null, salvaged: [] };
  await stageChanges(git, changes);
  const staged = new Set(await listStaged(git));
  const salvaged = changes.map(({ path }) => path).filter((path) => staged.has(path));
  if (salvaged.length === 0) return { sha: null, salvaged };
  const text = message.replaceAll("\0", "");
  await git(["commit", "--quiet", "--only", `--message=${text}`, ...PATHS_FROM_INPUT], pathInput(salvaged));
  return { sha: await readNewHead(git, head), salvaged };
}

export const PATHS_FROM_INPUT: readonly string[] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/** Paths for PATHS_FROM_INPUT, marked so that a `*` or a `:` in a name means itself. */
export function pathInput(paths: string[]): { input: string } {
  return { input: paths.map((path) => `:(literal)${path}\0`).join("") };
}

export async function stageChanges(git: Git, changes: FileChange[]): Promise<void> {
  const update = async (deleted: boolean, flags: string[]): Promise<void> => {
    const paths = changes.filter((change) => change.unstaged && change.deleted === deleted).map(({ path }) => path);
    if (paths.length > 0) await git(["update-index", ...flags, "-z", "--stdin"], { input: `${paths.join("\0")}\0` });
  };
  await update(true, ["--force-remove"]);
  await update(false, ["--add", "--replace"]);
}

/** The paths where the index differs from `commit`, or from HEAD. */
export async function listStaged(git: Git, commit?: string): Promise<string[]> {
  const flags = ["--cached", "--name-only", "--no-renames", "-z"];
  return splitNul((await git(["diff", ...flags, ...(commit ? [commit] : []), "--"])).stdout);
}

export async function readNewHead(git: Git, previous: string | null): Promise<string> {
  const head = (await git(["rev-parse", "--verify", "HEAD"])).stdout.trim();
  if (head === previous) throw new GitError("git commit reported success, but made no commit.");
  return head;
}

async function reasonToLeave(git: Git, change: FileChange, { tree, never = [] }: SalvageRules): Promise<string | null> {
  const { path, isNew } = change;
  if (never.includes(path)) return "it is a `copy` file";
  const stats = statInside(tree, path);
  if (change.deleted) return stats?.isFile() ? "it was only taken out of the index" : null;
  if (change.nested) return "it is a git repository of its own";
  const byName = isNew || !stats ? reasonFromName(path) : null;
  if (byName) return byName;
  if (stats?.isSymbolicLink()) return null;
  if (stats && stats.size > LARGEST_SALVAGED_BYTES)
    return `it is larger than ${LARGEST_SALVAGED_BYTES / 1024 / 1024} MB`;
  const text = readRegularFile(tree, path, LARGEST_SALVAGED_BYTES)?.toString("latin1");
  if (text === undefined) return "it cannot be read";
  if (await adds(git, change, text, listConflictMarkers)) return HOLDS_MARKERS;
  return (await adds(git, change, text, listPrivateKeys)) ? "it holds a private key" : null;
}

/** A test fixture may have had its markers or its key all along. */
async function adds(git: Git, change: FileChange, text: string, list: (text: string) => string[]): Promise<boolean> {
  const found = list(text);
  if (found.length === 0 || change.isNew) return found.length > 0;
  const { bytes } = await git(["cat-file", "blob", `HEAD:${change.path}`], { accept: [128] });
  return addedItems(found, list(bytes.toString("latin1"))).length > 0;
}

/** A project that commits its `vendor` or `build` folder means new files there to be committed too. */
async function listUntrackedGenerated(git: Git, changes: FileChange[]): Promise<Set<string>> {
  const folders = new Set(changes.flatMap(({ path, isNew }) => (isNew && generatedFolder(path)) || []));
  if (folders.size === 0) return folders;
  const { stdout } = await git(["ls-tree", "-r", "-d", "-z", "--name-only", "HEAD"], { accept: [128] });
  for (const tracked of splitNul(stdout)) folders.delete(tracked);
  return folders;
}

/** A larger file that nobody chose to commit is likely data or a build product. */
export const LARGEST_SALVAGED_BYTES = 10 * 1024 * 1024;

const SECRET_FILE =
  /^(\.env([.-].*)?|.*\.env|\.envrc|\.dev\.vars|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.?credentials(\.json|\.toml)?|secrets?\.(json|ya?ml|toml)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|keystore|ppk|tfstate|tfvars))$/i;
const SECRET_FOLDER = /(^|\/)\.(ssh|aws|gnupg)\//;
const TEMPLATE = /\.(example|sample|template|dist)$/i;
const LITTER = /^(\.DS_Store|nohup\.out|core\.\d+|.*\.(log|pyc|o|class|orig|rej|swp|tmp|pid|tsbuildinfo))$/;

/** Why a new file of this name is not committed unasked, or null if it may be. */
export function reasonFromName(path: string): string | null {
  const name = posix.basename(path);
  if (SECRET_FOLDER.test(path) || (SECRET_FILE.test(name) && !TEMPLATE.test(name))) return "it may hold secrets";
  // Node reads such a name with a replacement character, and so cannot hand it back to git.
  if (path.includes("\ufffd")) return "its name is not valid UTF-8";
  return LITTER.test(name) ? "it is a log or a temporary file" : null;
}
