// A repo's `start` command, which brings up services inside a step's sandbox before the step's own command.

import { quoteForShell } from "../text/plain-text.ts";
import { readReport, type StepFiles } from "./step-files.ts";

export interface StartFailure {
  kind: "failed" | "timeout";
  exitCode: number | null;
  output: string;
}

const LIST_UNTRACKED = "git -c core.quotePath=false ls-files --others --exclude-standard 2>/dev/null";

/**
 * Tells git to ignore what has appeared in the checkout since `$before` was listed. A new folder with many files, as a
 * database has, is ignored whole. In a small one only the files are, since the agent may add its own there.
 */
const IGNORE_NEW_FILES = String.raw`exclude=$(git rev-parse --git-path info/exclude 2>/dev/null) && mkdir -p "$(dirname "$exclude")" && {
  echo
  ${LIST_UNTRACKED} --directory | grep -vxF -e "$before" | while IFS= read -r path; do
    if [ "$(find "./$path" | head -21 | wc -l)" -gt 20 ]; then printf '%s\n' "$path"
    else ${LIST_UNTRACKED} -- ":(literal)$path"; fi
  done | sed 's|[][\\*? ]|\\&|g; s|^|/|'
} >>"$exclude"`;

/** Lines of shell that run `command`, and exit if it fails. */
export function renderStart(command: string, { reports }: StepFiles): string {
  return `before=$(${LIST_UNTRACKED} --directory)
CI=true "$SHELL" -c ${quoteForShell(command)} </dev/null >>${quoteForShell(reports.startOutput)} 2>&1
code=$?
echo $code >${quoteForShell(reports.startCode)}
${IGNORE_NEW_FILES}
[ $code = 0 ] || exit $code`;
}

export function hasStartEnded({ reports }: StepFiles): boolean {
  return readReport(reports.startCode) !== "";
}

/** Null if `start` passed, or if the step was ended for another reason before `start` was done. */
export function readStartFailure({ reports }: StepFiles, isOverdue: boolean): StartFailure | null {
  const exitCode = Number(readReport(reports.startCode));
  const output = readReport(reports.startOutput);
  if (isOverdue) return { kind: "timeout", exitCode: null, output };
  return exitCode ? { kind: "failed", exitCode, output } : null;
}
