// The processes that a command leaves running. They are ended with its sandbox, so a script inside has to list them first.

import { quoteForShell } from "../text/plain-text.ts";
import { readReport, type StepFiles } from "./step-files.ts";

/** Lines of shell that run the command, and then report each other process in the sandbox. */
export function renderWatchedCommand({ reports }: StepFiles): string {
  return `"$@"
code=$?
for stat in /proc/[0-9]*/stat; do
  case $stat in /proc/1/stat | /proc/$$/stat) ;; *) cat "$stat" ;; esac
done >${quoteForShell(reports.leftRunning)} 2>/dev/null
exit $code`;
}

export function readLeftRunning({ reports }: StepFiles): string[] {
  // A line is `PID (NAME) STATE …`, and the state Z is that of a process which has ended.
  const lines = readReport(reports.leftRunning).matchAll(/^\d+ \((.+)\) [^Z] /gm);
  return [...new Set([...lines].map(([, name = ""]) => name))].filter((name) => name !== "ralph-bridge");
}
