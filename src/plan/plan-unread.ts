// Holds for what GitHub has not told ralph yet.

import { LAG_MS, type Reason } from "../model/hold.ts";
import { inlineCode } from "../text/escape.ts";

export function lateTimelineHold(label: string, waitedMs: number): Reason {
  const problem = `GitHub does not show yet who applied ${inlineCode(label)}.`;
  return waitedMs < LAG_MS
    ? { reason: "timeline-late", detail: problem }
    : { reason: "github-stuck", detail: `${problem} Take it off, and apply it again.` };
}

export function unknownTrust(login: string): Reason {
  return {
    reason: "trust-unknown",
    detail: `GitHub did not say whether ${login} has write access. ralph will ask again.`,
  };
}
