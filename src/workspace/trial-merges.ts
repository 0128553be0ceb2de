import { createHash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { configVariables, QUIET_SETTINGS } from "../git/environment.ts";
import { type Git, GitError } from "../git/run-git.ts";
import { inTurn, type Mirror } from "./mirror.ts";

interface TrialMerge {
  /** With a conflict, its files hold the conflict markers. */
  commit: string;
  /** Null if it merges cleanly. */
  conflicts: string[] | null;
}

/** Merges each pair of commits, all in one git process. A result can go into a later merge. */
export type TryMerges = (pairs: readonly (readonly [string, string])[]) => Promise<TrialMerge[]>;

/** What the merges write goes to a scratch folder and is thrown away, so hundreds of them leave the mirror as it was. */
export function withTrialMerges<T>(mirror: Mirror, use: (tryMerges: TryMerges) => Promise<T>): Promise<T> {
  const objects = join(mirror.dir, "trial-objects");
  const env = {
    ...configVariables({ ...QUIET_SETTINGS, "core.fsync": "none", "core.looseCompression": "0" }),
    GIT_OBJECT_DIRECTORY: objects,
  };
  const clear = (): void => rmSync(objects, { recursive: true, force: true });
  return inTurn(mirror, async () => {
    clear();
    mkdirSync(join(objects, "info"), { recursive: true });
    writeFileSync(join(objects, "info/alternates"), "../objects\n");
    const git: Git = (args, options) => mirror.git(args, { ...options, env });
    return use((pairs) => mergeAll(git, objects, pairs)).finally(clear);
  });
}

async function mergeAll(git: Git, objects: string, pairs: Parameters<TryMerges>[0]): Promise<TrialMerge[]> {
  if (pairs.length === 0) return [];
  const args = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const { stdout } = await git(args, { input: pairs.map((pair) => `${pair.join(" ")}\n`).join("") });
  const records = stdout.split("\0\0");
  return pairs.map((parents, index) => {
    // Here 1 means clean and 0 a conflict, unlike the exit code of a single merge.
    const [status, tree, ...files] = records[index]?.split("\0") ?? [];
    if (!tree) throw new GitError("git merge-tree left a merge unanswered.");
    let commit: string | undefined;
    return {
      conflicts: status === "1" ? null : [...new Set(files)],
      get commit(): string {
        commit ??= writeCommit(objects, tree, parents);
        return commit;
      },
    };
  });
}

/** Written as a loose object, because a `git commit-tree` for each would double the time that a plan takes. */
function writeCommit(objects: string, tree: string, parents: readonly string[]): string {
  // git looks for a merge base newest first, and this date keeps it from walking the whole history.
  const person = "ralph <ralph@localhost> 4102444800 +0000";
  const text = `tree ${tree}\n${parents.map((sha) => `parent ${sha}\n`).join("")}author ${person}\ncommitter ${person}\n\nTrial\n`;
  const object = `commit ${text.length}\0${text}`;
  const sha = createHash("sha1").update(object).digest("hex");
  mkdirSync(join(objects, sha.slice(0, 2)), { recursive: true });
  writeFileSync(join(objects, sha.slice(0, 2), sha.slice(2)), deflateSync(object));
  return sha;
}
