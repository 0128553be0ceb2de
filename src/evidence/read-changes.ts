import { type Git, splitLines } from "../git/run-git.ts";
import type { Change, DiffStat, Flag } from "./flag.ts";
import { type FileDiff, type Line, parseDiff } from "./parse-diff.ts";
import { planFlags } from "./plan-flags.ts";

const MOST_PATCH_BYTES = 16 * 1024 * 1024;
const TOO_LARGE: Flag = { kind: "too-large", path: "", line: 0, side: "new", count: 1 };

/** The size and flags of each head, in order. It takes two git processes, however many there are. */
export async function readChanges(git: Git, base: string, heads: readonly string[]): Promise<Change[]> {
  if (heads.length === 0) return [];
  const forks = await readForks(git, base, heads);
  return readPatches(
    git,
    heads.map((head, index) => ({ head, fork: forks[index] ?? base })),
  );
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

async function readPatches(git: Git, ranges: Pick<Change, "head" | "fork">[]): Promise<Change[]> {
  const args = ["diff-tree", "--stdin", "--always", "-r", "--patch", "--find-renames", "--histogram"];
  const input = ranges.map(({ head, fork }) => `${head} ${fork}\n`).join("");
  const { bytes } = await git(args, { input, maxBytes: MOST_PATCH_BYTES });
  const isCut = bytes.length >= MOST_PATCH_BYTES;
  if (isCut && ranges.length > 1) {
    const changes: Change[] = [];
    for (const range of ranges) changes.push(...(await readPatches(git, [range])));
    return changes;
  }
  const patches = bytes.toString().split(/(?<=^|\n)[0-9a-f]{40}\n/);
  return ranges.map((range, index) => {
    const files = parseDiff(patches[index + 1] ?? "");
    return { ...range, size: sizeOf(files), flags: [...(isCut ? [TOO_LARGE] : []), ...planFlags(files)] };
  });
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
