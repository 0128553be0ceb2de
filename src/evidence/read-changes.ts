import { type Git, splitLines } from "../git/run-git.ts";
import type { FileKind } from "./file-kinds.ts";
import type { Change, DiffStat, Flag } from "./flag.ts";
import { type FileDiff, type FileStat, type Line, parseDiff, parseNumstat } from "./parse-diff.ts";
import { needsOldText, planFlags } from "./plan-flags.ts";
import { readBlobs } from "./read-blobs.ts";
import { readFileKinds } from "./read-file-kinds.ts";

const MOST_PATCH_BYTES = 1024 * 1024;
/** Each line of a test that is checked costs a few kilobytes of memory. */
const MOST_PATCH_LINES = 15_000;
/** How much of the old files is read for one change. Beyond that, the rules see only the hunks. */
const MOST_OLD_LINES = 25_000;
const LONG_FILE_LINES = 5000;
const MOST_FILES_LEFT_OUT = 100;
const NEWLINE = 0x0a;
const DIFF = ["diff-tree", "-r", "--find-renames", "--histogram"];
const TOO_LARGE: Flag = { kind: "too-large", path: "", line: 0, side: "new", count: 1 };

type Range = Pick<Change, "head" | "fork">;

/** What the repo's config says that bears on flags. */
export interface FlagSettings {
  verify: string | null;
  carePaths: readonly string[];
}

interface Patch extends Range {
  size: DiffStat;
  files: FileDiff[];
  isTooLarge: boolean;
}

/**
 * The size and flags of each head, in order. Within the limits the patches take two git processes, however many there
 * are. Each head that edits tests or manifests takes one more, and following `verify` a few for each fork.
 */
export async function readChanges(
  git: Git,
  base: string,
  heads: readonly string[],
  { verify, carePaths }: FlagSettings = { verify: null, carePaths: [] },
): Promise<Change[]> {
  if (heads.length === 0) return [];
  const forks = await readForks(git, base, heads);
  const ranges = heads.map((head, index) => ({ head, fork: forks[index] ?? base }));
  const kindsByFork = new Map<string, (path: string) => FileKind>();
  const changes: Change[] = [];
  for await (const { head, fork, size, files, isTooLarge } of readPatches(git, ranges)) {
    const kindOf = kindsByFork.get(fork) ?? (await readFileKinds(git, fork, verify));
    kindsByFork.set(fork, kindOf);
    const flags = planFlags(await withOldTexts(git, fork, files, kindOf), { kindOf, carePaths });
    changes.push({ head, fork, size, flags: isTooLarge ? [TOO_LARGE, ...flags] : flags });
  }
  return changes;
}

/** A hunk does not show which test, or which section of a manifest, its lines belong to. */
async function withOldTexts(
  git: Git,
  fork: string,
  files: FileDiff[],
  kindOf: (path: string) => FileKind,
): Promise<FileDiff[]> {
  const edited = files.filter((it) => !it.created && !it.deleted && it.hunks.length > 0 && needsOldText(it, kindOf));
  const paths = edited.map(({ oldPath }) => oldPath);
  const texts = await readBlobs(git, fork, paths);
  let room = MOST_OLD_LINES;
  return files.map((file) => {
    const oldText = texts.get(file.oldPath);
    const length = oldText?.split("\n", room + 1).length ?? 0;
    if (oldText === undefined || length > room) return file;
    room -= length;
    return { ...file, oldText };
  });
}

/** For each range, git prints its two ends and then its merge bases, each behind a caret. */
async function readForks(git: Git, base: string, heads: readonly string[]): Promise<string[]> {
  const lines = splitLines((await git(["rev-parse", ...heads.map((head) => `${base}...${head}`)])).stdout);
  return heads.map(() => {
    lines.splice(0, 2);
    const end = lines.findIndex((line) => !line.startsWith("^"));
    return lines.splice(0, end < 0 ? lines.length : end)[0]?.slice(1) ?? base;
  });
}

/** One at a time, so that only one is parsed and in memory. */
async function* readPatches(git: Git, ranges: Range[]): AsyncGenerator<Patch> {
  const patches = await readWholePatches(git, ranges);
  for (const [index, range] of ranges.entries()) {
    if (patches) {
      const files = parseDiff(patches[index] ?? "");
      yield { ...range, size: sizeOf(files), files, isTooLarge: false };
    } else if (ranges.length > 1) yield* readPatches(git, [range]);
    else yield await readLargePatch(git, range);
  }
}

/** Null if together they are over the limits. */
async function readWholePatches(git: Git, ranges: Range[]): Promise<string[] | null> {
  const input = ranges.map(({ head, fork }) => `${head} ${fork}\n`).join("");
  const { bytes } = await git([...DIFF, "--stdin", "--always", "--patch"], { input, maxBytes: MOST_PATCH_BYTES });
  if (bytes.length >= MOST_PATCH_BYTES || firstLines(bytes).length < bytes.length) return null;
  return bytes
    .toString()
    .split(/(?<=^|\n)[0-9a-f]{40}\n/)
    .slice(1);
}

/** The longest files are flagged by their names alone, so that they do not hide what was done to the others. */
async function readLargePatch(git: Git, range: Range): Promise<Patch> {
  const ends = [range.fork, range.head];
  const stats = parseNumstat((await git([...DIFF, "--numstat", "-z", ...ends])).stdout);
  const lengthOf = ({ additions, deletions }: FileStat): number => additions + deletions;
  const longest = stats
    .filter((file) => lengthOf(file) > LONG_FILE_LINES)
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .slice(0, MOST_FILES_LEFT_OUT);
  const leftOut = longest.flatMap(({ oldPath, path }) => [oldPath, path]).map((path) => `:(exclude,literal)${path}`);
  const { bytes } = await git([...DIFF, "--patch", ...ends, "--", ...leftOut], { maxBytes: MOST_PATCH_BYTES });
  const named = longest.map(({ oldPath, path, additions, deletions }) => ({
    oldPath,
    path,
    created: deletions === 0,
    deleted: additions === 0,
    isOpaque: true,
    hunks: [],
  }));
  const sum = (side: "additions" | "deletions"): number => stats.reduce((total, file) => total + file[side], 0);
  return {
    ...range,
    size: { files: stats.length, additions: sum("additions"), deletions: sum("deletions") },
    files: [...parseDiff(firstLines(bytes).toString()), ...named],
    isTooLarge: true,
  };
}

function firstLines(patch: Buffer): Buffer {
  let end = 0;
  for (let line = 0; line < MOST_PATCH_LINES; line++) {
    end = patch.indexOf(NEWLINE, end) + 1;
    if (end === 0) return patch;
  }
  return patch.subarray(0, end);
}

function sizeOf(files: readonly FileDiff[]): DiffStat {
  const hunks = files.flatMap((file) => file.hunks);
  const changed = (lines: Line[]): number => lines.filter((line) => line.changed).length;
  return {
    files: files.length,
    additions: changed(hunks.flatMap(({ after }) => after)),
    deletions: changed(hunks.flatMap(({ before }) => before)),
  };
}
