import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { runProgram, startProgram } from "../../src/system/run-program.ts";

const shell = (script) => ({ command: "/bin/sh", args: ["-c", script], cwd: "/", env: { PATH: "/usr/bin:/bin" } });
const NO_HURRY = { timeoutMs: 100_000 };
/** Prints the pid of a process that has left the group, and never ends by itself. */
const ORPHAN =
  'mkfifo "$T"; setsid sh -c \'echo $$ >"$0"; exec tail -f /dev/null\' "$T" >/dev/null 2>&1 & cat "$T"; rm "$T"';
const withOrphan = (rest) => shell(`T=$(mktemp -u); ${ORPHAN}; ${rest}`);

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
const hasGone = (pid) => vi.waitUntil(() => !isRunning(pid), { timeout: 100_000 });

test.each([
  ["cat; echo oops >&2; exit 3", { kind: "exited", code: 3, stdout: "in", description: "exited with code 3: oops" }],
  ["kill -9 $$", { kind: "exited", code: null, description: "was ended by SIGKILL." }],
  ["yes", { isCut: true, stdout: "y\ny\n" }],
])("%s", async (script, result) => {
  expect(await runProgram(shell(script), { ...NO_HURRY, input: "in", maxBytes: 4 })).toMatchObject(result);
});

test.each([{ command: "/missing" }, { args: ["a\0b"] }])("%j never starts, and that is a result", async (change) => {
  expect(await runProgram({ ...shell(":"), ...change }, NO_HURRY)).toMatchObject({ kind: "not-started", code: null });
});

test("a program that never ends is stopped at its timeout", async () => {
  expect(await runProgram(shell("tail -f /dev/null"), { timeoutMs: 1 })).toMatchObject({ kind: "timeout", code: null });
});

const onLinux = test.runIf(process.platform === "linux");

onLinux("an orphan is killed when the program exits, unless orphans are to be kept", async () => {
  const kept = Number((await runProgram(withOrphan(":"), { ...NO_HURRY, keepsOrphans: true })).stdout);
  const killed = Number((await runProgram(withOrphan(":"), NO_HURRY)).stdout);
  await hasGone(killed);
  expect(isRunning(kept)).toBe(true);
  process.kill(kept);
});

onLinux("a stop takes orphans along in any case, and a program that ignores TERM", async () => {
  const stop = new AbortController();
  let orphan = 0;
  const onStdout = (chunk) => {
    orphan = Number(chunk);
    stop.abort();
  };
  const program = shell(`trap '' TERM; T=$(mktemp -u); ${ORPHAN}; tail -f /dev/null`);
  const exit = await startProgram(program, { signal: stop.signal, keepsOrphans: true, onStdout }).ended;
  expect([exit.kind, orphan > 0]).toEqual(["aborted", true]);
  await hasGone(orphan);
});
