// GitHub can refuse work for a reason that holds for the whole repo, such as a rule against ralph's branches. Each further
// session there would be paid for in vain. So none starts, and ralph tries the refused push again until it goes through.

import type { Reason } from "../model/hold.ts";
import { type Backoff, type Job, outcomeOf } from "../model/job.ts";
import { intendedOf } from "../model/outcome.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";

/** The job that tries a refused push again, and nothing else, once `backoff` is over. Null if there is nothing to push. */
export function planProbe(refused: Job, backoff: Backoff): Job | null {
  const outcome = intendedOf(outcomeOf(refused));
  if (!outcome) return null;
  const id = `${refused.spec.issue}-${backoff.at.toString(36)}retry`;
  return {
    ...refused,
    id,
    startedAt: backoff.at,
    endedAt: null,
    spec: { ...refused.spec, trigger: id, isProbe: true },
    stage: { kind: "check", outcome },
    backoff: { ...backoff, holdsRepo: true },
  };
}

/** Why no session may start for this issue, if GitHub refuses the work of another. */
export function refusalHold(issue: number, { name, probes, openJobs }: RepoSnapshot): Reason | null {
  const refused = [...probes, ...openJobs].filter(({ backoff }) => backoff?.holdsRepo);
  // What the owner says on a refused job is what may mend it.
  const [first] = refused.some(({ spec }) => spec.issue === issue) ? [] : refused;
  if (!first) return null;
  return {
    reason: "repo-failing",
    detail: `Waits, because the work for ${name}#${first.spec.issue} cannot be published, and this would fail in the same way. Mend that, or close that issue.`,
  };
}
