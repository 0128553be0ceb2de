import type { Git } from "../git/run-git.ts";
import { type FileKind, kindOf } from "./file-kinds.ts";
import { type Call, parseCalls, parseNextCalls } from "./parse-calls.ts";
import { readBlobs } from "./read-blobs.ts";

const MOST_LEVELS = 8;
const MOST_CALLS_PER_LEVEL = 200;
/** Runners find these by themselves, and they may name set-up files. */
const RUNNER_CONFIGS: Call[] = ["vitest", "vite", "jest"].flatMap((runner) =>
  ["js", "mjs", "cjs", "ts", "mts", "json"].map((end) => ({
    kind: "config",
    path: `${runner}.config.${end}`,
    cwd: ".",
  })),
);

/** Tells what part each file plays in testing. What `verify` calls is worked out from the files at `fork`. */
export async function readFileKinds(
  git: Git,
  fork: string,
  verify: string | null,
): Promise<(path: string) => FileKind> {
  const called = verify === null ? new Set<string>() : await readCalledFiles(git, fork, verify);
  return (path) => kindOf(path, called);
}

/** Follows `verify` through make targets, package scripts and shell scripts, with one git process for each level. */
async function readCalledFiles(git: Git, fork: string, verify: string): Promise<Set<string>> {
  const called = new Set<string>();
  const seen = new Set<string>();
  let calls = [...parseCalls(verify, "."), ...RUNNER_CONFIGS];
  for (let level = 0; level < MOST_LEVELS && calls.length > 0; level++) {
    const fresh = calls.filter((call) => !seen.has(JSON.stringify(call))).slice(0, MOST_CALLS_PER_LEVEL);
    const texts = await readBlobs(git, fork, [...new Set(fresh.map(({ path }) => path))]);
    calls = fresh.flatMap((call) => {
      seen.add(JSON.stringify(call));
      const text = texts.get(call.path);
      if (text === undefined) return [];
      if (isHarness(call, text)) called.add(call.path);
      return parseNextCalls(call, text);
    });
  }
  return called;
}

/** A manifest does much else, and so does Vite's config unless it has a section for tests. */
function isHarness({ path }: Call, text: string): boolean {
  if (/(^|\/)((package|composer)\.json|(pyproject|Cargo)\.toml|setup\.(cfg|py)|requirements[^/]*)$/.test(path))
    return false;
  return !path.startsWith("vite.config.") || /\btest: *\{/.test(text);
}
