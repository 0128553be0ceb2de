// How many small commits of a real repo the flag rules demote, compared with the rules of an earlier commit of ralph.
//
//   npx tsx tests/bench/flag-rates.ts RALPH_COMMIT GIT_DIR VERIFY [TIP]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readChanges } from "../../src/evidence/read-changes.ts";
import { gitRunner, splitLines } from "../../src/git/run-git.ts";

const COMMITS = 150;
const [baseline, gitDir, verify, tip = "HEAD"] = process.argv.slice(2);
const root = join(import.meta.dirname, "../..");

/** The earlier rules, from a copy of that commit's source in `dir`. */
async function importBaseline(dir) {
  const archive = execFileSync("git", ["archive", baseline, "src", "package.json"], { cwd: root, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x", "-C", dir], { input: archive });
  symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
  return (await import(join(dir, "src/evidence/read-changes.ts"))).readChanges;
}

const git = gitRunner((args) => ({
  command: "git",
  args: ["-C", gitDir, "-c", "core.quotePath=false", ...args],
  cwd: root,
  env: { PATH: process.env.PATH },
}));
const dir = mkdtempSync(join(tmpdir(), "ralph-flag-rates-"));
try {
  const readEarlier = await importBaseline(dir);
  const log = await git(["log", "--no-merges", "--min-parents=1", `-${COMMITS}`, "--format=%H %P %s", tip]);
  const counts = { commits: 0, quick: 0, demoted: 0, promoted: 0 };
  for (const line of splitLines(log.stdout)) {
    const [head, parent, ...subject] = line.split(" ");
    // A partial clone may lack a file.
    const [earlier] = await readEarlier(git, parent, [head]).catch(() => []);
    if (!earlier) continue;
    const { files, additions, deletions } = earlier.size;
    counts.commits++;
    if (files > 5 || additions + deletions > 100) continue;
    const [now] = await readChanges(git, parent, [head], { verify, carePaths: [] });
    const [wasQuick, isQuick] = [earlier.flags.length === 0, now.flags.length === 0];
    if (wasQuick) counts.quick++;
    if (wasQuick === isQuick) continue;
    const verdict = wasQuick ? "demoted" : "promoted";
    counts[verdict]++;
    const flags = [...now.flags, ...earlier.flags].map(({ kind, path, line }) => `${kind} ${path}:${line}`);
    console.log(`${verdict} ${head.slice(0, 10)} ${subject.join(" ").slice(0, 50)} | ${flags.join(", ")}`);
  }
  console.log({
    tip: log.stdout.slice(0, 10),
    ...counts,
    share: `${((100 * counts.demoted) / counts.quick).toFixed(1)}%`,
  });
} finally {
  rmSync(dir, { recursive: true, force: true });
}
