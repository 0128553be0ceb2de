import { createHash } from "node:crypto";
import { type Git, splitNul } from "../git/run-git.ts";
import { readRegularFile, statInside } from "./untrusted-files.ts";

/** A path that differs from HEAD, in the index or on disk. */
export interface FileChange {
  path: string;
  /** HEAD does not have it. */
  isNew: boolean;
  deleted: boolean;
  /** The file on disk differs from the index. */
  unstaged: boolean;
  /** A repository of its own: a submodule, or a clone inside the checkout. */
  nested: boolean;
  /** HEAD's blob, if HEAD has a file of the same mode there. */
  committed?: string;
  /** For a path that a merge left unresolved: whether both sides have it, and our side's blob. */
  conflict: { bothSides: boolean; ours: string } | null;
}

/** What was uncommitted at some moment: from path to a fingerprint of its contents. Plain JSON. */
export type DirtySnapshot = Record<string, string>;

const LARGEST_HASHED_BYTES = 4 * 1024 * 1024;

/** `git` runs at the top of the checkout. `head` is null before the first commit. */
export async function readStatus(git: Git): Promise<{ head: string | null; changes: FileChange[] }> {
  const flags = ["--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames"];
  const entries = splitNul((await git(["status", ...flags, "--ignore-submodules=dirty"])).stdout);
  const head = entries.map((entry) => /^# branch\.oid (\w+)$/.exec(entry)?.[1]).find(Boolean) ?? null;
  // After `git rm --cached`, a path is listed twice, and the later entry says what is on disk.
  const changes = new Map(entries.flatMap(parseEntry).map((change) => [change.path, change]));
  return { head, changes: [...changes.values()] };
}

/** Remembers what is uncommitted now, so that it is not later taken for the agent's work. */
export function snapshotOf(tree: string, changes: FileChange[]): DirtySnapshot {
  return Object.fromEntries(changes.map((change) => [change.path, fingerprint(tree, change)]));
}

/** Goes by contents where that is cheap, since a second `npm install` writes the same lock file again. */
export function fingerprint(tree: string, { path, isNew }: FileChange): string {
  const stats = statInside(tree, path);
  if (!stats) return "absent";
  const bytes = isNew && generatedFolder(path) ? null : readRegularFile(tree, path, LARGEST_HASHED_BYTES);
  return `${stats.mode}:${bytes ? createHash("sha256").update(bytes).digest("base64") : `${stats.size}:${stats.mtimeMs}`}`;
}

/** The id that git gives a file's bytes when it converts nothing. Null if it is no regular file, or too large. */
export function readBlobId(tree: string, path: string, maxBytes: number): string | null {
  const bytes = readRegularFile(tree, path, maxBytes);
  return bytes && createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

function parseEntry(entry: string): FileChange[] {
  const words = entry.split(" ");
  const [type, [staged, onDisk] = "", submodule = ""] = words;
  if (type === "?") {
    const path = entry.slice(2).replace(/\/$/, "");
    return [{ path, isNew: true, deleted: false, unstaged: true, nested: entry.endsWith("/"), conflict: null }];
  }
  const nested = submodule.startsWith("S");
  if (type === "1") {
    const deleted = staged === "D" || onDisk === "D";
    const path = words.slice(8).join(" ");
    const committed = words[3] === words[5] ? words[6] : undefined;
    return [
      { path, isNew: words[3] === "000000", deleted, unstaged: onDisk !== ".", nested, committed, conflict: null },
    ];
  }
  if (type !== "u") return [];
  const conflict = { bothSides: staged === onDisk && staged !== "D", ours: words[8] ?? "" };
  const path = words.slice(10).join(" ");
  return [{ path, isNew: false, deleted: words[6] === "000000", unstaged: true, nested, conflict }];
}

const ALWAYS_GENERATED = new Set([
  ...["node_modules", "bower_components", ".pnpm-store", ".venv", "venv", "site-packages", "__pycache__", ".tox"],
  ...[".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".cache"],
  ...[".parcel-cache", ".nyc_output", ".terraform", ".wrangler", ".dart_tool", "playwright-report", "test-results"],
]);
/** Below a folder of sources, these are ordinary names. */
const USUALLY_GENERATED = new Set(["dist", "build", "_build", "out", "target", "obj", "coverage", "htmlcov", "vendor"]);
const SOURCES = new Set(["src", "lib", "app", "internal", "cmd"]);

/** The dependency or build folder that a path lies in or is, or null. */
export function generatedFolder(path: string): string | null {
  const names = path.split("/");
  const at = names.findIndex((name, index) => {
    if (ALWAYS_GENERATED.has(name) || name.endsWith(".egg-info")) return true;
    const isFolder = index < names.length - 1;
    return isFolder && USUALLY_GENERATED.has(name) && !names.slice(0, index).some((above) => SOURCES.has(above));
  });
  return at < 0 ? null : names.slice(0, at + 1).join("/");
}
