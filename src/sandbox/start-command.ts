// A repo's `start` command, which brings up services inside a step's sandbox before the step's own command.

import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { quoteForShell } from "../text/plain-text.ts";
import { readReport, type StepFiles } from "./step-files.ts";

export interface Services {
  /** A line of shell. */
  command: string;
  timeoutMs: number;
  /** Called once `command` has ended, well or not. The step's own command waits for it. */
  onStarted?(): void | Promise<void>;
}

export interface StartFailure {
  kind: "failed" | "timeout";
  exitCode: number | null;
  output: string;
}

const POLL_MS = 50;

/** Lines of shell that run `command`, wait for `superviseStart`, and exit if the command failed. */
export function renderStart(command: string, { reports }: StepFiles): string {
  return `CI=true "$SHELL" -c ${quoteForShell(command)} </dev/null >>${quoteForShell(reports.startOutput)} 2>&1
code=$?
echo $code >${quoteForShell(reports.startCode)}
until [ -s ${quoteForShell(reports.goOn)} ]; do sleep ${POLL_MS / 1000}; done
[ $code = 0 ] || exit $code`;
}

/** Waits for `start` to end, and then lets the step go on. Resolves with how `start` failed, or with null. */
export async function superviseStart(
  { timeoutMs, onStarted }: Services,
  { reports }: StepFiles,
  closing: AbortSignal,
): Promise<StartFailure | null> {
  const deadline = performance.now() + timeoutMs;
  while (readReport(reports.startCode) === "") {
    if (performance.now() > deadline)
      return { kind: "timeout", exitCode: null, output: readReport(reports.startOutput) };
    await sleep(POLL_MS, undefined, { signal: closing });
  }
  const [exitCode, output] = [Number(readReport(reports.startCode)), readReport(reports.startOutput)];
  await onStarted?.();
  writeFileSync(reports.goOn, "go");
  return exitCode === 0 ? null : { kind: "failed", exitCode, output };
}
