import parse from "parse-duration";

const UNIT = "(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)";
const DURATION = new RegExp(`^(?:\\d+(?:\\.\\d+)?\\s*${UNIT}\\s*)+$`, "i");

/** Milliseconds from `90m`, `1h30m` or `2 hours`, or null. Only 0 may go without a unit. */
export function parseDuration(text: string): number | null {
  const trimmed = text.trim();
  if (trimmed === "0") return 0;
  // The library skips what it does not know, so the shape is checked first.
  return DURATION.test(trimmed) ? Math.round(parse(trimmed) ?? 0) : null;
}
