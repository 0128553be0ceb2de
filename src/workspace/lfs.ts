import { isLfsPointer } from "./file-contents.ts";
import type { Mirror } from "./mirror.ts";
import { listEntries, type TreeEntry, withIndexOf } from "./trees.ts";
import { readObjects } from "./unpushed.ts";

/** A file that Git LFS would not find as it expects, if the work were pushed. */
interface LfsChange {
  /** `lfs-file`: a rule covers it, and it is new, changed or newly covered. `lfs-dropped`: its rule is gone. */
  kind: "lfs-file" | "lfs-dropped";
  path: string;
}

const LONGEST_POINTER_BYTES = 1024;
/** Git LFS stores an empty file as it is. */
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** Compares `head` with the pushed commits that it stands on. Moving or deleting an LFS file needs no upload, and is fine. */
export async function listLfsChanges(mirror: Mirror, head: string, pushed: string[]): Promise<LfsChange[]> {
  if (!(await hasLfsRule(mirror, [head, ...pushed]))) return [];
  const now = await listFiles(mirror, head);
  const before = (await Promise.all(pushed.map((sha) => listFiles(mirror, sha)))).flat();
  const idsOf = (inLfs: boolean): Set<string> =>
    new Set(before.filter((file) => file.inLfs === inLfs).map(({ id }) => id));
  const [stored, plain] = [idsOf(true), idsOf(false)];
  const changed = now.filter(({ inLfs, id }) => inLfs && !stored.has(id) && id !== EMPTY_BLOB);
  const uncovered = now.filter(({ inLfs, id }) => !inLfs && stored.has(id) && !plain.has(id));
  const isPointer = await readObjects(
    mirror,
    uncovered.map(({ id }) => id),
    LONGEST_POINTER_BYTES,
    ({ bytes }) => bytes !== null && isLfsPointer(bytes.toString("latin1")),
  );
  return [
    ...changed.map(({ path }): LfsChange => ({ kind: "lfs-file", path })),
    ...uncovered.filter(({ id }) => isPointer.get(id)).map(({ path }): LfsChange => ({ kind: "lfs-dropped", path })),
  ];
}

export async function hasLfsRule(mirror: Mirror, commits: string[]): Promise<boolean> {
  const grep = ["grep", "--quiet", "--fixed-strings", "filter=lfs", ...commits, "--", ":(glob)**/.gitattributes"];
  return (await mirror.git(grep, { accept: [1] })).exitCode === 0;
}

/** A commit's regular files, each with whether that commit's rules put it into LFS. */
async function listFiles(mirror: Mirror, sha: string): Promise<(TreeEntry & { inLfs: boolean })[]> {
  const files = (await listEntries(mirror, sha)).filter(({ mode }) => mode.startsWith("100"));
  const input = files.map(({ path }) => `${path}\0`).join("");
  const { stdout } = await withIndexOf(mirror, sha, (git) =>
    git(["check-attr", "--cached", "-z", "--stdin", "filter"], { input }),
  );
  // Three fields for each file: its path, the attribute and its value.
  const fields = stdout.split("\0");
  return files.map((file, index) => ({ ...file, inLfs: fields[index * 3 + 2] === "lfs" }));
}
