// Throwaway commits that mix a branch's files with the base's. They are never pushed, and git collects them later.

import { basename } from "node:path";
import { type FileKind, hasUnclearName } from "../evidence/file-kinds.ts";
import type { Change } from "../evidence/flag.ts";
import { languageOf } from "../evidence/languages.ts";
import { withScriptsOf } from "../evidence/package-scripts.ts";
import { LONGEST_LINE, parseDiff } from "../evidence/parse-diff.ts";
import { declaresTest, planNewTests } from "../evidence/plan-new-tests.ts";
import { type ChangedFile, planTestRuns } from "../evidence/plan-test-runs.ts";
import { readFileKinds } from "../evidence/read-file-kinds.ts";
import { inlineCode } from "../text/escape.ts";
import { readFileAt } from "./history.ts";
import { commitTree } from "./merge.ts";
import type { Mirror } from "./mirror.ts";
import type { RepoRuntime } from "./repo-runtime.ts";
import { listDifferences, POINTER_MODE, type TreeEntry, treeWith, writeBlob } from "./trees.ts";

export interface TestCommit {
  /** Null if no file has to be swapped, or none that can be. */
  sha: string | null;
  /** Whether the files that `setup` reads are the same as in the branch. */
  hasSameSetup: boolean;
  /** Why a pass would say nothing, in Markdown: tests and source could not be told apart. */
  doubt: string | null;
}

interface TestCommits {
  /** The branch with the base's tests, samples and harness. */
  oldTests: TestCommit;
  /** The base with the branch's. */
  newTests: TestCommit;
}

interface File extends ChangedFile {
  atBase: TreeEntry;
}

const INLINE = "they are inline in source files, so ralph cannot swap them";
const ABSENT = /^0+$/;
/** Enough of a diff to see whether it adds tests. */
const MOST_PATCH_BYTES = 1024 * 1024;
const MOST_FILES = 200;

export async function makeTestCommits(repo: RepoRuntime, change: Change, verify: string): Promise<TestCommits> {
  const { mirror, identity } = repo;
  const { fork, head, flags } = change;
  const kindOf = await readFileKinds(mirror.git, fork, verify);
  const files = await listChangedFiles(mirror, change, kindOf);
  const added = await findNewTests(mirror, change, files, kindOf);
  const scripts = await listChangedScripts(mirror, change, files);
  const { oldTests, newTests } = planTestRuns([...files, ...scripts], added === "in-test-files");
  const commitWith = async (restored: File[] | null): Promise<Omit<TestCommit, "doubt">> => {
    if (!restored) return { sha: null, hasSameSetup: true };
    const entries = restored.map(({ atBase }) => atBase);
    const tree = await treeWith(mirror, head, entries);
    const changesDependencies = flags.some(({ kind }) => kind === "dependencies");
    const affectsSetup = ({ kind, atBase }: File): boolean =>
      kind === "harness" || (kind === "other" && changesDependencies) || atBase.mode === POINTER_MODE;
    const sha = await commitTree(mirror, { tree, parents: [head], message: "Restore files of the base", identity });
    return { sha, hasSameSetup: !restored.some(affectsSetup) };
  };
  const editsInlineTest = flags.some(
    ({ kind, path }) =>
      /^(assertion|test)-/.test(kind) && kindOf(path) === "source" && languageOf(path)?.hasInlineTests,
  );
  const unclear = await findUnclearFile(mirror, fork, files);
  const mixed = unclear && `ralph cannot tell whether ${inlineCode(unclear)} is a test or source`;
  return {
    oldTests: { ...(await commitWith(oldTests)), doubt: editsInlineTest ? INLINE : mixed },
    newTests: { ...(await commitWith(newTests)), doubt: added === "inline" ? INLINE : newTests && mixed },
  };
}

/** A changed file that is swapped with the tests because of its name, but lies among the source and holds no test. */
async function findUnclearFile(mirror: Mirror, fork: string, files: readonly File[]): Promise<string | null> {
  const named = files.filter(({ path, kind, isNew }) => kind === "test" && !isNew && hasUnclearName(path));
  for (const { path } of named.slice(0, MOST_FILES)) {
    const lines = (await readFileAt(mirror, fork, path))?.split("\n") ?? [];
    if (!lines.some((line) => declaresTest(line.slice(0, LONGEST_LINE), path))) return path;
  }
  return null;
}

async function listChangedFiles(
  { git }: Mirror,
  { fork, head }: Change,
  kindOf: (path: string) => FileKind,
): Promise<File[]> {
  const differences = await listDifferences(git, fork, head);
  return differences.map(({ from }) => ({
    path: from.path,
    kind: kindOf(from.path),
    isNew: ABSENT.test(from.mode),
    atBase: from,
  }));
}

/** Of a package.json only the scripts are harness. The new source needs the new dependencies. */
async function listChangedScripts(mirror: Mirror, { fork, head }: Change, files: readonly File[]): Promise<File[]> {
  const manifests = files.filter(({ path, kind }) => kind === "other" && basename(path) === "package.json");
  const changed: File[] = [];
  for (const file of manifests) {
    const [before, after] = [await readFileAt(mirror, fork, file.path), await readFileAt(mirror, head, file.path)];
    const input = before && after && withScriptsOf(after, before);
    if (!input) continue;
    const id = await writeBlob(mirror, input);
    changed.push({ ...file, kind: "harness", atBase: { ...file.atBase, id } });
  }
  return changed;
}

async function findNewTests(
  { git }: Mirror,
  { fork, head }: Change,
  files: readonly File[],
  kindOf: (path: string) => FileKind,
): Promise<ReturnType<typeof planNewTests>> {
  const withTests = files.filter(({ kind, path }) => kind === "test" || languageOf(path)?.hasInlineTests);
  if (withTests.length === 0 || !files.some(({ kind }) => kind === "source")) return null;
  const paths = withTests.slice(0, MOST_FILES).map(({ path }) => `:(literal)${path}`);
  const args = ["diff-tree", "-r", "--find-renames", "--patch", "--unified=0", fork, head, "--", ...paths];
  return planNewTests(parseDiff((await git(args, { maxBytes: MOST_PATCH_BYTES })).stdout), kindOf);
}
