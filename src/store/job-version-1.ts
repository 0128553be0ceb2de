// Version 1 stored a job as one flat object. It is turned into today's shape each time it is read, and `jobSchema` then
// checks every field, so only those that have to be looked at are described here.

import * as z from "zod";
import { type Job, type JobSettings, jobSchema, NOTHING_SPENT } from "../model/job.ts";
import { fieldsOf, listOf, textOf } from "../system/json-fields.ts";

const flatJob = z.looseObject({
  version: z.undefined().optional(),
  id: z.string(),
  kind: z.enum(["implement", "revise"]),
  attempts: z.number(),
  repair: z.string().nullable(),
  base: z.looseObject({ sha: z.string() }),
  stage: z.looseObject({ kind: z.string() }),
});
type FlatJob = z.infer<typeof flatJob>;

/** Version 1 did not store them. The planner resolves a job's settings anew whenever it resumes the job. */
const SETTINGS: JobSettings = { model: null, effort: null, timeoutMs: 90 * 60_000, budgetUsd: 25 };

export const jobOfVersion1: z.ZodType<Job> = flatJob.transform(upgrade).pipe(jobSchema);

function upgrade(old: FlatJob): unknown {
  const { base, stage } = old;
  return {
    ...old,
    version: 2,
    spec: { ...old, settings: SETTINGS },
    briefing: { text: old.briefing, screenshots: old.screenshots ?? [], leftOut: old.leftOut },
    branch: { ...old, name: old.branch, target: base, start: base.sha, diffBase: base.sha, change: old.change ?? null },
    sessions: upgradeSessions(old),
    carried: { spent: old.spent, unshown: old.spentBefore },
    backoff: old.setback,
    stage: {
      ...stage,
      role: stage.repairOf ? { kind: "repair", outcome: upgradeOutcome(stage.repairOf) } : { kind: old.kind },
      outcome: upgradeOutcome(stage.outcome),
      isCostShown: old.accounted,
    },
  };
}

/** Version 1 stored only a count of sessions, the first report and the repair's summary. A retried push has those of the job before. */
function upgradeSessions({ id, kind, attempts, repair, report, denials, stage }: FlatJob): unknown[] {
  const session = { report: null, denials: [], spent: NOTHING_SPENT };
  const hasRepair = repair !== null || (Boolean(stage.repairOf) && stage.kind !== "attempt");
  const ids = Array.from({ length: attempts }, (_, index) => `${id}-${index + 1}`);
  const first = hasRepair && attempts === 1 ? undefined : ids.shift();
  const said = repair ? { outcome: "done", summary: repair } : null;
  return [
    ...(first || report ? [{ ...session, id: first ?? "earlier", role: kind, report, denials }] : []),
    ...(hasRepair && ids.length === 0 ? ["earlier-repair"] : ids).map((own) => ({
      ...session,
      id: own,
      role: "repair",
      report: said,
    })),
  ];
}

function upgradeOutcome(old: unknown): unknown {
  const outcome = fieldsOf(old);
  const mayBeHarmless = listOf(outcome.findings).some((finding) => textOf(finding)?.includes("token or password"));
  return { ...outcome, mayBeHarmless };
}
