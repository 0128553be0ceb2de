import type { CiFailure } from "../model/feedback.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { tail } from "../text/plain-text.ts";
import { withoutInvisible } from "../text/visible-text.ts";

const LOG_TAIL = 8000;
/** What runners print after any failure. */
const BOILERPLATE = /exit(ed with)? (code|status)|ELIFECYCLE|Command failed|complete log of this run|^make.*Error \d/i;

/** The part of an Actions log that explains the failure: no timestamps, and none of the clean-up after the last error. */
export function parseCiLog(log: string): string {
  const lines = withoutInvisible(log)
    .split("\n")
    .map((line) => line.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ""));
  const lastError = lines.findLastIndex((line) => line.startsWith("##[error]"));
  return tail(
    lines
      .slice(0, lastError < 0 ? undefined : lastError + 1)
      .join("\n")
      .trim(),
    LOG_TAIL,
  );
}

/** Equal for two runs that failed in the same way, whatever their times, ids and commits. */
export function failureSignature(failures: readonly CiFailure[]): string {
  const essence = failures.map(({ name, output }) => {
    const lines = output.split("\n").filter((line) => !BOILERPLATE.test(line));
    const telling = lines.filter((line) => /error|fail|assert|expect|panic|exception|not ok|✗|✖|×/i.test(line));
    const text = (telling.length > 1 ? telling : lines).slice(-30).join("\n");
    return `${name}\n${text.replace(/\b[\da-f-]{7,}\b|\d+(\.\d+)?\s*(ms|s|m|secs?|seconds)\b|(:\d+)+/gi, "")}`;
  });
  return fingerprint(essence.sort().join("\0"), 12);
}
