import { join } from "node:path";
import type { Agent } from "../../agent/agent.ts";
import { parseReport } from "../../agent/api/report.ts";
import { type ExplainedDenial, explainDenials } from "../../agent/claude/denials.ts";
import type { SessionResult } from "../../agent/claude/parse-result.ts";
import { readFinishedSession } from "../../agent/claude/transcript.ts";
import { addSpent, attemptId, type Job, keptRef, type Outcome, type StageOf } from "../../model/job.ts";
import { countInterruption, repeatsCrash } from "../../store/backoffs.ts";
import type { Store } from "../../store/database.ts";
import { findSecretInText, withholdSecrets } from "../../system/secret-text.ts";
import type { Secrets } from "../../system/secrets.ts";
import { closeGate, noteSuccess } from "../../usage/gate.ts";
import { listCommits } from "../../workspace/history.ts";
import type { Workshop } from "../../workspace/repo-runtime.ts";
import { saveWork } from "../../workspace/save-work.ts";
import { reopenWorkspace } from "../../workspace/workspace.ts";
import { saveSession, transcriptOf } from "./attempt.ts";
import { planOutcome, planWithoutCommits, stopped } from "./plan-outcome.ts";

export const SALVAGE_MESSAGE = "Save work that the agent left uncommitted";
const MOST_STRIKES = 3;

const KILLED: SessionResult = {
  ...{ ending: { kind: "interrupted" }, costUsd: 0, durationMs: 0, replied: true },
  ...{ model: null, finalText: "", structured: null, denials: [] },
};

/** For a job that ralph was killed in. If the agent had finished, its transcript has the result. */
export async function recoverSession(
  job: Job,
  { repairOf }: StageOf<"running">,
  workshop: Workshop,
  store: Store,
  now: number,
): Promise<Job> {
  return saveSession(store, job, repairOf, (await readFinishedSession(transcriptOf(job, workshop))) ?? KILLED, now);
}

/** Brings the attempt's work into the mirror, and decides what follows. */
export async function collect(
  job: Job,
  stage: StageOf<"collect">,
  workshop: Workshop,
  agent: Agent,
  store: Store,
  now: number,
): Promise<Job> {
  const id = attemptId(job);
  // Without the run's signal: a shutdown has to save the work too.
  const workspace = await reopenWorkspace({ ...workshop, signal: undefined, dir: join(workshop.workspaces, id) });
  const saved = workspace && (await saveWork(workspace, { ref: keptRef(job.issue, id), message: SALVAGE_MESSAGE }));
  const { session, leaked } = withoutSecrets(stage.session, workshop.secrets);
  const report = session.ending.kind === "completed" ? parseReport(session.structured) : null;
  const next: Job = {
    ...job,
    head: saved?.sha ?? job.head,
    salvaged: [...new Set([...job.salvaged, ...(saved?.salvaged ?? [])])],
    leftFiles: saved?.left ?? job.leftFiles,
    denials: mergeDenials(job.denials, explainDenials(session.denials, agent.permissions)),
    spent: session.replied ? addSpent(job.spent, { ms: session.durationMs, usd: session.costUsd }) : job.spent,
  };
  tellGate(store, session, now);
  const claimed = planOutcome(job.kind, session, report);
  const withheld: Outcome | null = leaked
    ? { kind: "withheld", findings: [`The agent's report holds a ${leaked === "token" ? "secret" : "private key"}.`] }
    : null;
  if (claimed.kind === "interrupted" || claimed.kind === "not-started")
    return afterInterruption(next, stage.repairOf, claimed, store, now);
  if (stage.repairOf)
    return { ...next, repair: wordsOf(report), stage: { kind: "check", outcome: withheld ?? stage.repairOf } };
  const reported = { job: { ...next, report }, outcome: withheld ?? claimed };
  const salvaged = Boolean(saved?.salvaged.length);
  const isIdle =
    next.head === job.head ||
    (salvaged && (await listCommits(workshop.mirror, { head: next.head, not: [job.head] })).length === 1);
  const concluded = isIdle ? planWithoutCommits(reported.job, job.head, reported.outcome) : reported;
  return { ...concluded.job, stage: { kind: "check", outcome: concluded.outcome } };
}

/** A repair cannot park the job with a question, so one that it asks is passed on with its summary. */
function wordsOf(report: Job["report"]): string {
  if (report?.outcome !== "question") return report?.summary ?? "";
  const recommended = report.recommendation && `Recommended: ${report.recommendation}`;
  return [report.question, recommended, report.summary].filter(Boolean).join("\n");
}

/** Not the issue's fault, unless it keeps happening to this one while others succeed. */
export function afterInterruption(
  job: Job,
  repairOf: Outcome | null,
  outcome: Outcome,
  store: Store,
  now: number,
): Job {
  const strikes = countInterruption(store, job, outcome.kind === "not-started" ? "repo" : "account", now);
  const givesUp = strikes >= MOST_STRIKES;
  if (repairOf) {
    const retries = !givesUp && outcome.kind === "interrupted";
    return retries
      ? { ...job, stage: { kind: "attempt", repairOf } }
      : { ...job, repair: "", stage: { kind: "check", outcome: repairOf } };
  }
  if (!givesUp) return { ...job, stage: { kind: "ended", outcome, link: null } };
  return {
    ...job,
    stage: { kind: "check", outcome: stopped("interruptions", outcome.kind === "not-started" ? outcome.detail : "") },
  };
}

function tellGate(store: Store, { ending }: SessionResult, now: number): void {
  if (ending.kind === "interrupted" || ending.kind === "not-started") return;
  if (ending.kind === "account") closeGate(store, { cause: ending.cause, until: ending.resetsAt }, now);
  else if (repeatsCrash(store, ending.kind === "crashed" ? ending.message : null))
    closeGate(store, { cause: "crashes", until: null }, now);
  else if (ending.kind !== "crashed") noteSuccess(store);
}

function withoutSecrets(
  raw: SessionResult,
  secrets: Secrets,
): { session: SessionResult; leaked: "token" | "private-key" | null } {
  const texts: string[] = [];
  JSON.stringify(raw.structured, (_key, value: unknown) =>
    typeof value === "string" && texts.push(value) ? value : value,
  );
  const said = texts.join("\n");
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? withholdSecrets(value, secrets) : value;
  return {
    session: JSON.parse(JSON.stringify(raw, clean)) as SessionResult,
    // The session has already put the mark in place of the secrets that were known while it ran.
    leaked: findSecretInText(said, secrets) ?? (said.includes(secrets.mark) ? "token" : null),
  };
}

function mergeDenials(earlier: readonly ExplainedDenial[], later: readonly ExplainedDenial[]): ExplainedDenial[] {
  return [...new Map([...earlier, ...later].map((denial) => [denial.rule ?? denial.command, denial])).values()];
}
