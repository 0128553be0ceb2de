// Processes that run beside a step's command: those that `start` brings up, and those that `setup` leaves behind.
// Shell scripts inside the sandbox write what happened to files, which ralph reads when the step is over.

import { closeSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quoteForShell } from "../text/plain-text.ts";

export interface StartFailure {
  kind: "failed" | "timeout";
  exitCode: number | null;
  output: string;
}

const FILES = ["start-code", "start-output", "left-running"] as const;
const TAIL_BYTES = 16_000;

/** Returns the files, for the sandbox to mount one by one. Mounted so, none can be swapped for a link or a pipe. */
export function makeServiceFiles(folder: string): string[] {
  for (const name of FILES) writeFileSync(join(folder, name), "");
  return FILES.map((name) => join(folder, name));
}

/** Lines of shell that run `start`, and exit if it fails. git is told to ignore what it creates in the checkout, such as a data folder. */
export function renderStart(start: string, folder: string): string {
  const [code, output] = FILES.map((name) => quoteForShell(join(folder, name)));
  return String.raw`untracked() { git -c core.quotePath=false ls-files --others --exclude-standard --directory 2>/dev/null; }
before=$(untracked)
CI=true "$SHELL" -c ${quoteForShell(start)} </dev/null >>${output} 2>&1
code=$?
echo $code >${code}
exclude=$(git rev-parse --git-path info/exclude 2>/dev/null) && mkdir -p "$(dirname "$exclude")" &&
  { echo; untracked | grep -vxF -e "$before" | sed 's|[][\\*? ]|\\&|g; s|^|/|'; } >>"$exclude"
[ $code = 0 ] || exit $code`;
}

export function hasStartEnded(folder: string): boolean {
  return readTail(join(folder, "start-code")) !== "";
}

/** Null if `start` passed, or if the step was ended for another reason before `start` was done. */
export function readStartFailure(folder: string, isOverdue: boolean): StartFailure | null {
  const exitCode = Number(readTail(join(folder, "start-code")));
  const output = readTail(join(folder, "start-output"));
  if (isOverdue) return { kind: "timeout", exitCode: null, output };
  return exitCode ? { kind: "failed", exitCode, output } : null;
}

/** Lines of shell that run the command, and then name each process that it left in the sandbox. */
export function renderWatchedCommand(folder: string): string {
  return `"$@"
code=$?
for stat in /proc/[0-9]*/stat; do
  case $stat in /proc/1/stat | /proc/$$/stat) ;; *) cat "$stat" ;; esac
done >${quoteForShell(join(folder, "left-running"))} 2>/dev/null
exit $code`;
}

export function readLeftRunning(folder: string): string[] {
  // A line is `PID (NAME) STATE …`, and the state Z is that of a process which has ended.
  const lines = readTail(join(folder, "left-running")).matchAll(/^\d+ \((.+)\) [^Z] /gm);
  return [...new Set([...lines].map(([, name = ""]) => name))].filter((name) => name !== "ralph-bridge");
}

function readTail(file: string): string {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.alloc(TAIL_BYTES);
    const from = Math.max(0, fstatSync(descriptor).size - TAIL_BYTES);
    const text = bytes.toString("utf8", 0, readSync(descriptor, bytes, 0, TAIL_BYTES, from));
    // A cut line could hold half of a secret, which redaction would miss.
    return from > 0 ? text.replace(/^.*/, "") : text;
  } finally {
    closeSync(descriptor);
  }
}
