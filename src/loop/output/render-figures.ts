import prettyMs from "pretty-ms";

export function renderDuration(ms: number): string {
  if (ms < 10_000) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  return prettyMs(ms, { secondsDecimalDigits: 0, unitCount: 2 });
}

/** Such as 1:05:09, for a figure that ticks. */
export function renderClock(ms: number): string {
  return prettyMs(Math.max(0, ms), { colonNotation: true, secondsDecimalDigits: 0 });
}

/** ▲ for slower than the iteration before, ▼ for faster, and "" for no visible difference. */
export function renderDelta(ms: number, previous: number | undefined): string {
  if (previous === undefined || Math.abs(ms - previous) < 100) return "";
  return `${ms > previous ? "▲" : "▼"}${renderDuration(Math.abs(ms - previous))}`;
}
