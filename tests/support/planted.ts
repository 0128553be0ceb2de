import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openMirror } from "../../src/workspace/mirror.ts";

/** From path to content; null deletes. */
type Files = Record<string, string | null>;

export const lines = (count, word) => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join("");

/** Writes many commits into the bare repository at `dir` with one process, and returns their ids. */
export function importCommits(dir, commits: { files: Files; parent?: string; ref?: string }[]): string[] {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const input = commits.map(({ files, parent, ref = "refs/planted" }, index) => {
    const changes = Object.entries(files).map(([path, text]) =>
      text === null ? `D ${JSON.stringify(path)}\n` : `M 100644 inline ${JSON.stringify(path)}\n${data(text)}`,
    );
    const header = `commit ${ref}\nmark :${index + 1}\ncommitter owner <owner@example.com> 1700000000 +0000\n`;
    return `reset ${ref}\n${header}${data(`Change ${index}`)}${parent ? `from ${parent}\n` : ""}${changes.join("")}\nget-mark :${index + 1}\n`;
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
        changes.map((change) => ({ files: change, parent })),
      ),
    /** For each pair, a commit and its child. */
    commits(pairs: [Files, Files][]) {
      const ids = importCommits(
        dir,
        pairs.flatMap(([before, after], index) => [{ files: before }, { files: after, parent: `:${2 * index + 1}` }]),
      );
      return pairs.map((_, index) => ids.slice(2 * index, 2 * index + 2));
    },
  };
}
