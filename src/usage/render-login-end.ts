// The status bar loads this file, so it imports next to nothing.
import type { LoginEnd } from "../agent/api/login-end.ts";
import { count } from "../text/plain-text.ts";

const DAY_MS = 24 * 3_600_000;
const WARNING_DAYS = 7;

export const SIGN_IN_AGAIN = "To sign in again, run: ralph login";

/** Null until the login's last week. It says "within", since a login can end some days before its stated date. */
export function renderLoginEnd(end: LoginEnd | null, now: number): string | null {
  if (!end) return null;
  if (end.kind === "expired" || end.at <= now) return "Claude's login has expired.";
  const days = Math.ceil((end.at - now) / DAY_MS);
  return days > WARNING_DAYS ? null : `Claude's login ends within ${count(days, "day")}.`;
}
