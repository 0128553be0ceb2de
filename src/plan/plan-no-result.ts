import type { CiState } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import { renderChecks } from "../posts/render-outcome.ts";
import { inlineCode } from "../text/escape.ts";

type NoResult = Extract<CiState, { kind: "no-result" }>;

const RUN_AGAIN = "run it again";

/** What happened to the checks, what is likely if GitHub does not say why, and what the owner can do. */
export const NO_RESULT_WORDS: Record<NoResult["cause"], { what: string; guess?: string; fix: string }> = {
  "not-started": {
    what: "could not start",
    guess: "The Actions minutes may be used up.",
    fix: `mend that and ${RUN_AGAIN}`,
  },
  "startup-failure": {
    what: "could not start",
    guess: "Its workflow, which this pull request does not change, may be invalid.",
    fix: `mend that and ${RUN_AGAIN}`,
  },
  "action-required": { what: "waits for someone to act", fix: "approve it, or do what it asks" },
  cancelled: { what: "was cancelled", fix: RUN_AGAIN },
  stale: { what: "never reported back", fix: RUN_AGAIN },
};

/** A check that could not be run says nothing about the code, so the agent cannot help. `url` is the pull request's. */
export function noResultHold({ cause, names, why }: NoResult, url: string): Reason {
  const { what, guess, fix } = NO_RESULT_WORDS[cause];
  const sentences = [
    `CI (${renderChecks(names)}) ${what}.`,
    why ? `GitHub says: ${inlineCode(why, 300)}` : guess,
    `To get a result, [${fix}](${url}/checks).`,
  ];
  const reason = cause === "not-started" || cause === "startup-failure" ? "ci-not-started" : "ci-no-result";
  return { reason, detail: sentences.filter(Boolean).join(" ") };
}
