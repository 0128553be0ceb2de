// The agent's answers may tell of things that did not take effect. These lines go beside them.

import { hasPushed } from "../model/branch.ts";
import { type Job, reportOf } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { inlineCode } from "../text/escape.ts";
import { replacesDescription } from "./render-description.ts";
import { renderReverted } from "./render-stack.ts";

export function renderCaveats(job: Job, outcome: Outcome): string[] {
  const reverted = renderReverted(job.branch);
  return [...(reverted ? [`⚠️ ${reverted}`] : []), ...renderPushCaveats(job, outcome)];
}

function renderPushCaveats(job: Job, outcome: Outcome): string[] {
  const { branch, spec } = job;
  if (hasPushed(branch)) {
    return branch.wasRewritten
      ? [
          "⚠️ The agent rewrote commits that were already pushed. ralph never force-pushes, so those stay as they were, and its changes to files follow in a new commit.",
        ]
      : [];
  }
  const claimsCommits = spec.kind === "revise" && outcome.kind === "finished" && reportOf(job)?.outcome === "done";
  return claimsCommits && !replacesDescription(job, outcome) ? ["Nothing was pushed: the agent made no commit."] : [];
}

export function renderKeptTitle(proposed: string): string {
  return `⚠️ The title was not changed, because you have edited it. The agent proposed ${inlineCode(proposed, 300)}.`;
}
