import { GitError, splitLines, splitNul } from "../git/run-git.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";
import { POINTER_MODE } from "./trees.ts";

/** A file as one commit wrote it. */
export interface FileVersion {
  commit: string;
  path: string;
  /** Empty for a submodule. */
  blob: string;
  /** The commit that it points to, if it is a submodule. */
  pointer: string | null;
  /** The same file in each parent that has it. */
  before: string[];
}

export interface StoredObject {
  id: string;
  /** Null if it is too large to read. */
  bytes: Buffer | null;
}

const BATCH_BYTES = 16 * 1024 * 1024;

export interface Unpushed {
  /** Oldest first. */
  commits: string[];
  /** What they wrote. A merge wrote what no parent has. */
  versions: FileVersion[];
  /** Their parents that the remote has. */
  pushed: string[];
}

/** The commits of `head` that the remote lacks. */
export async function listUnpushed(mirror: Mirror, head: string): Promise<Unpushed> {
  const format = ["-z", "--format=%H %P", "--raw", "--no-abbrev", "-c", "-M", "--root", "--reverse", "--topo-order"];
  const { stdout } = await mirror.git(["log", ...format, "--ignore-submodules=none", head, ...NOT_ON_REMOTE, "--"]);
  const fields = splitNul(stdout);
  const commits: string[] = [];
  const versions: FileVersion[] = [];
  const pushed = new Set<string>();
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at]?.trim() ?? "";
    const parents = /^:*/.exec(field)?.[0].length ?? 0;
    if (parents === 0) {
      const [commit, ...itsParents] = field.split(" ");
      if (commit) commits.push(commit);
      for (const parent of itsParents) pushed.add(parent);
      continue;
    }
    // One colon per parent; a mode, then an id, for each parent and the result; the status; one path, or two if renamed.
    const words = field.slice(parents).split(" ");
    at += parents === 1 && words.at(-1)?.startsWith("R") ? 2 : 1;
    const blobs = words.slice(parents + 1, -1).map((id, side) => (/^1[02]0/.test(words[side] ?? "") ? id : ""));
    const blob = blobs.pop() ?? "";
    if (words[parents] === "000000") continue;
    const pointer = words[parents] === POINTER_MODE ? (words.at(-2) ?? null) : null;
    const path = fields[at] ?? "";
    versions.push({ commit: commits.at(-1) ?? head, path, blob, pointer, before: blobs.filter(Boolean) });
  }
  for (const commit of commits) pushed.delete(commit);
  return { commits, versions, pushed: [...pushed] };
}

/** Hands each object to `inspect` and keeps only the answers, so that memory stays bounded. */
export async function readObjects<T>(
  mirror: Mirror,
  ids: string[],
  maxBytes: number,
  inspect: (object: StoredObject) => T,
): Promise<Map<string, T>> {
  const answers = new Map<string, T>();
  const objects = await readSizes(mirror, [...new Set(ids.filter(Boolean))]);
  for (const { id, size } of objects) if (size > maxBytes) answers.set(id, inspect({ id, bytes: null }));
  for (const batch of inBatches(objects.filter(({ size }) => size <= maxBytes))) {
    const { bytes } = await mirror.git(["cat-file", "--batch"], { input: batch.map(({ id }) => `${id}\n`).join("") });
    let at = 0;
    for (const { id, size } of batch) {
      const start = bytes.indexOf("\n", at) + 1;
      answers.set(id, inspect({ id, bytes: bytes.subarray(start, start + size) }));
      at = start + size + 1;
    }
  }
  return answers;
}

async function readSizes(mirror: Mirror, ids: string[]): Promise<{ id: string; size: number }[]> {
  if (ids.length === 0) return [];
  const { stdout } = await mirror.git(["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  return splitLines(stdout).map((line) => {
    const [id = "", , size] = line.split(" ");
    if (size === undefined) throw new GitError(`The mirror lacks the object ${id}, so it cannot be checked.`);
    return { id, size: Number(size) };
  });
}

function inBatches<T extends { size: number }>(objects: T[]): T[][] {
  const batches: T[][] = [];
  let room = 0;
  for (const object of objects) {
    if (object.size >= room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(object);
    room -= object.size;
  }
  return batches;
}
