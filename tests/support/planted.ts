import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { readChanges } from "../../src/evidence/read-changes.ts";
import { openMirror } from "../../src/workspace/mirror.ts";

/** From path to content; null deletes. */
type Files = Record<string, string | null>;

export const lines = (count, word) => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join("");

/** Writes many commits into the bare repository at `dir` with one process, and returns their ids. */
function importCommits(dir, commits: { files: Files; parents?: string[] }[]): string[] {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const input = commits.map(({ files, parents = [] }, index) => {
    const changes = Object.entries(files).map(([path, text]) =>
      text === null ? `D ${JSON.stringify(path)}\n` : `M 100644 inline ${JSON.stringify(path)}\n${data(text)}`,
    );
    const header = `commit refs/planted\nmark :${index + 1}\ncommitter owner <owner@example.com> 1700000000 +0000\n`;
    const ancestry = parents.map((sha, place) => `${place === 0 ? "from" : "merge"} ${sha}\n`).join("");
    return `reset refs/planted\n${header}${data(`Change ${index}`)}${ancestry}${changes.join("")}\nget-mark :${index + 1}\n`;
  });
  const env = { PATH: process.env.PATH, GIT_DIR: dir, GIT_CONFIG_NOSYSTEM: "1" };
  const output = execFileSync("git", ["fast-import", "--quiet", "--force"], { input: input.join(""), env });
  return output.toString().trim().split("\n");
}

/** A mirror whose base has `files`. It is removed when the test ends. */
export async function planted(files: Files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "ralph-morning-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const remote = { url: dir, auth: { kind: "token", token: "made-up-token" } };
  const mirror = await openMirror({ dir, remote, env: { PATH: process.env.PATH } });
  const [base] = importCommits(dir, [{ files }]);
  return {
    ...{ mirror, base },
    branches: (changes: Files[], parent = base) =>
      importCommits(
        dir,
        changes.map((change) => ({ files: change, parents: [parent] })),
      ),
  };
}

/** The `Change` that ralph reads for each pair: the files of a commit, and what its child does to them. */
export async function readPairs(pairs: [Files, Files][], settings = {}) {
  const { mirror } = await planted();
  const forks = importCommits(
    mirror.dir,
    pairs.map(([files]) => ({ files })),
  );
  // A base that descends from every fork lets ralph read all the changes at once.
  const [base, ...heads] = importCommits(mirror.dir, [
    { files: {}, parents: forks },
    ...pairs.map(([, files], index) => ({ files, parents: [forks[index]] })),
  ]);
  const changes = await readChanges(mirror.git, base, heads, { verify: null, carePaths: [], ...settings });
  expect(changes).toMatchObject(heads.map((head, index) => ({ head, fork: forks[index] })));
  return changes;
}
