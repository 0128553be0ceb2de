import { join } from "node:path";
import { parseReport } from "../../agent/api/report.ts";
import {
  type ExplainedDenial,
  type SessionEnding,
  type SessionResult,
  sessionResultSchema,
} from "../../agent/api/session.ts";
import type { Account } from "../../config/config.ts";
import { keptRef } from "../../model/branch-names.ts";
import { notedEvent } from "../../model/event.ts";
import type { Job, Role, Session, StageOf } from "../../model/job.ts";
import { effortOf, ended, latestSessionId, NOTHING_SPENT, standingOutcome, withBranch } from "../../model/job.ts";
import { stopped, type WorkOutcome } from "../../model/outcome.ts";
import type { RunContext } from "../../observe/context.ts";
import { countInterruption, noteCrash, readAccountSuccess, readRepoSuccess } from "../../store/backoffs.ts";
import { saveEvent } from "../../store/events.ts";
import { findSecretInText, type Secrets, withholdSecrets } from "../../system/secrets.ts";
import { closeGate, noteSuccess } from "../../usage/gate.ts";
import { listCommits } from "../../workspace/history.ts";
import { SALVAGE_MESSAGE } from "../../workspace/plan-message.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { TREE } from "../../workspace/repository.ts";
import { type SavedWork, saveWork } from "../../workspace/save-work.ts";
import { listDifferences } from "../../workspace/trees.ts";
import { reopenWorkspace } from "../../workspace/workspace.ts";
import { isReadOnly, ROLES } from "../briefing/roles.ts";
import { savePictures } from "./pictures.ts";
import { planOutcome, planWithoutCommits } from "./plan-outcome.ts";

const MOST_STRIKES = 3;

/** Brings a session's work into the mirror, and decides what follows. */
export async function collect(
  before: Job,
  stage: StageOf<"collect">,
  run: RunContext,
  repo: RepoRuntime,
): Promise<Job> {
  const id = latestSessionId(before);
  const { head: start } = before.branch;
  // Without the run's signal: a shutdown has to save the work too.
  const workspace = await reopenWorkspace({ ...repo, signal: undefined, dir: join(repo.workspaces, id) });
  const saved =
    workspace && (await saveWork(workspace, { ref: keptRef(before.spec.issue, id), message: SALVAGE_MESSAGE }));
  const agent = run.agentFor(repo.config.agent);
  const { result, leaked } = withoutSecrets(stage.session, repo.secrets);
  const reportSchema = ROLES[stage.role.kind].reportSchemaFor(before);
  const report = result.ending.kind === "completed" ? parseReport(result.structured, reportSchema) : null;
  const claimed = planOutcome(before.spec, result, report);
  const place = { checkout: join(repo.workspaces, id, TREE), isConfined: repo.policy.mode === "required" };
  const job = withSessionEnd(saved ? await withSavedWork(before, saved, repo) : before, {
    report,
    outcome: claimed,
    model: result.model ?? undefined,
    effort: effortOf(before, stage.role.kind),
    pictures: workspace && report?.pictures ? savePictures(report.pictures, workspace, repo) : undefined,
    denials: await withoutWritten(agent.explainDenials(result.denials, place), start, saved?.sha ?? start, repo),
    spent: result.replied ? { ms: result.durationMs, usd: result.costUsd } : NOTHING_SPENT,
  });
  updateGate(result.lateTrouble ?? result.ending, agent.config.billing, run);
  if (result.lateTrouble) {
    const event = notedEvent(repo, { number: job.spec.issue, title: job.spec.title }, result.lateTrouble.message);
    saveEvent(run.store, { key: `late-trouble/${id}`, at: run.now(), event });
  }
  if (claimed.kind === "interrupted" || claimed.kind === "not-started")
    return afterInterruption(job, stage.role, claimed, run, repo);
  // A read-only session has touched no commit, so it is enough that the secret is gone from its report.
  const outcome = (isReadOnly(stage.role) ? null : leaked) ?? standingOutcome(stage.role) ?? claimed;
  if (standingOutcome(stage.role)) return { ...job, stage: { kind: "check", outcome } };
  const { head } = job.branch;
  const onlySalvaged =
    head !== start && saved?.salvaged.length && (await listCommits(repo.mirror, { head, not: [start] })).length === 1;
  return head === start || onlySalvaged
    ? planWithoutCommits(job, start, outcome)
    : { ...job, stage: { kind: "check", outcome } };
}

/** What an earlier session of the job left out stays named, unless this one has committed it or left it too. */
async function withSavedWork(job: Job, { sha, salvaged, left }: SavedWork, { mirror }: RepoRuntime): Promise<Job> {
  const { head, leftFiles } = job.branch;
  const committed = leftFiles.length > 0 ? await listDifferences(mirror.git, head, sha) : [];
  const settled = new Set([...committed.map(({ to }) => to), ...left].map(({ path }) => path));
  return withBranch(job, {
    head: sha,
    salvaged: [...new Set([...job.branch.salvaged, ...salvaged])],
    leftFiles: [...leftFiles.filter(({ path }) => !settled.has(path)), ...left],
  });
}

/** A file that was refused to one tool may have been written by another. */
async function withoutWritten(
  denials: ExplainedDenial[],
  start: string,
  head: string,
  { mirror }: RepoRuntime,
): Promise<ExplainedDenial[]> {
  if (!denials.some(({ file }) => file)) return denials;
  const written = (await listDifferences(mirror.git, start, head)).map(({ to }) => to.path);
  return denials.filter(({ file }) => !file || !written.includes(file));
}

function withSessionEnd(job: Job, end: Omit<Session, "id" | "role">): Job {
  return { ...job, sessions: job.sessions.map((it) => (it.id === latestSessionId(job) ? { ...it, ...end } : it)) };
}

/** An interruption is not the issue's fault, unless it keeps happening to this issue while others succeed. */
export function afterInterruption(
  job: Job,
  role: Role,
  outcome: WorkOutcome,
  { store, now }: RunContext,
  repo: RepoRuntime,
): Job {
  // A job that cannot start is compared with its own repo's jobs alone.
  const lastSuccess =
    outcome.kind === "not-started"
      ? readRepoSuccess(store, repo.id)
      : readAccountSuccess(store, repo.config.agent.billing);
  const givesUp = countInterruption(store, job.spec, lastSuccess, now()) >= MOST_STRIKES;
  const standing = standingOutcome(role);
  if (standing) {
    const retries = !givesUp && outcome.kind === "interrupted";
    return { ...job, stage: retries ? { kind: "attempt", role } : { kind: "check", outcome: standing } };
  }
  if (!givesUp) return ended(job, outcome);
  const detail = outcome.kind === "not-started" ? outcome.detail : "";
  return { ...job, stage: { kind: "check", outcome: stopped("interruptions", detail) } };
}

function updateGate(ending: SessionEnding, account: Account, { store, now }: RunContext): void {
  if (ending.kind === "interrupted" || ending.kind === "not-started" || ending.kind === "limit") return;
  if (ending.kind === "account") closeGate(store, account, { cause: ending.cause, until: ending.resetsAt }, now());
  else if (noteCrash(store, account, ending.kind === "crashed" ? ending.message : null))
    closeGate(store, account, { cause: "crashes", until: null }, now());
  else if (ending.kind !== "crashed") noteSuccess(store, account);
}

/** `leaked` is the outcome for a session whose report held a secret. */
function withoutSecrets(raw: SessionResult, secrets: Secrets): { result: SessionResult; leaked: WorkOutcome | null } {
  const said = listStrings(raw.structured).join("\n");
  // The session has already put the mark in place of the secrets that were known while it ran.
  const found = findSecretInText(said, secrets) ?? (said.includes(secrets.mark) ? "token" : null);
  const findings = [`The agent's report holds a ${found === "token" ? "secret" : "private key"}.`];
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? withholdSecrets(value, secrets) : value;
  return {
    result: sessionResultSchema.parse(JSON.parse(JSON.stringify(raw, clean))),
    leaked: found && { kind: "withheld", findings, mayBeHarmless: false },
  };
}

function listStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(listStrings) : [];
}
