import { join } from "node:path";
import { agentDriver } from "../../agent/agent.ts";
import { type SessionEvent, type SessionResult, silentResult } from "../../agent/api/session.ts";
import type { Job, Role, Session } from "../../model/job.ts";
import {
  effortOf,
  isInSecondLook,
  latestSessionId,
  NOTHING_SPENT,
  ownSessions,
  standingOutcome,
} from "../../model/job.ts";
import type { RunContext } from "../../observe/context.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { renderReason } from "../../posts/render-outcome.ts";
import { saveJob, saveSessionEnd, saveSessionPoints, saveSessionStart } from "../../store/jobs.ts";
import { readPause } from "../../store/steering.ts";
import { readSessionStart } from "../../store/transcripts.ts";
import { describeError } from "../../system/user-error.ts";
import { paragraphs } from "../../text/escape.ts";
import { recordCost, startMeter } from "../../usage/ledger.ts";
import { usageReader } from "../../usage/sources.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { loadPrompts } from "../briefing/prompts.ts";
import { renderPrompt } from "../briefing/render-prompt.ts";
import { isReadOnly, ROLES } from "../briefing/roles.ts";
import { fetchScreenshots } from "../briefing/screenshots.ts";
import { inRepoScope, scopeOf } from "../failures/failure-scope.ts";
import { freeFullDisk } from "../failures/full-disk.ts";
import { type ConfinedSession, runConfined } from "./confined-session.ts";
import { makePictureFolder } from "./pictures.ts";
import { budgetLeftOf, outOfBudgetOutcome } from "./plan-outcome.ts";
import { withoutSecondLook } from "./plan-second-look.ts";
import { withPortLock } from "./port-lock.ts";
import { prepareSession } from "./prepare-session.ts";

/** For a session during which ralph was killed, and whose transcript has no result. */
const KILLED: SessionResult = { ...silentResult({ kind: "interrupted" }), replied: true };

/** Runs a session, unless the job cannot afford one. */
export async function attempt(
  job: Job,
  role: Role,
  run: RunContext,
  repo: RepoRuntime,
  onEvent: (event: SessionEvent) => void,
): Promise<Job> {
  const exhausted = outOfBudgetOutcome(job);
  if (exhausted && isInSecondLook(job)) return withoutSecondLook(job, renderReason(exhausted));
  if (exhausted) return { ...job, stage: { kind: "check", outcome: standingOutcome(role) ?? exhausted } };
  const session: Session = {
    id: `${job.id}-${ownSessions(job).length + 1}`,
    role: role.kind,
    report: null,
    denials: [],
    spent: NOTHING_SPENT,
  };
  const running: Job = { ...job, sessions: [...job.sessions, session], stage: { kind: "running", role } };
  // The owner may pause while the session waits for the lock.
  return withPortLock("session", repo, async () =>
    readPause(run.store, run.now()) ? job : runSession(running, role, run, repo, onEvent),
  );
}

/** For a job during which ralph was killed. If the agent had finished, its transcript has the result. */
export async function recoverSession(job: Job, role: Role, run: RunContext, repo: RepoRuntime): Promise<Job> {
  return saveResult(job, role, (await agentDriver.readFinishedSession(transcriptOf(job, repo))) ?? KILLED, run);
}

/** One session in a fresh workspace. Its result is saved the moment it ends, and the workspace is left for `collect`. */
async function runSession(
  job: Job,
  role: Role,
  run: RunContext,
  repo: RepoRuntime,
  onEvent: (event: SessionEvent) => void,
): Promise<Job> {
  const { store, now, signal } = run;
  const [id, transcript, budgetLeft] = [latestSessionId(job), transcriptOf(job, repo), budgetLeftOf(job)];
  const agent = await inRepoScope(() => run.agentFor(repo.config.agent));
  const prompts = await inRepoScope(() => loadPrompts(repo.config.agent));
  const { abilities, reportSchemaFor, buildContext } = ROLES[role.kind];
  const context = await buildContext?.(job, repo);
  const prepared = await prepareSession(job, role, repo);
  const { workspace, leftRunning } = prepared;
  const { folders, note } = await fetchScreenshots(job.briefing.screenshots, workspace.dir, repo);
  const pictures = isReadOnly(role) ? null : makePictureFolder(workspace);
  const parts = { job, prompts, config: repo.config, role, budgetLeft, leftRunning, context, pictures };
  store.transaction(() => {
    saveJob(store, job);
    saveSessionStart(store, { id, jobId: job.id, at: now(), transcript });
  })();
  const meter = startMeter({ store, night: nightOf(now(), run.config.schedule), now });
  const session: ConfinedSession = {
    agent,
    renderPrompt: (setupFailure) => paragraphs(renderPrompt({ ...parts, setupFailure }), note),
    request: {
      abilities,
      reportSchema: reportSchemaFor(job),
      transcript,
      folders: { read: folders, write: pictures ? [pictures] : [] },
      signal,
      model: job.spec.settings.model,
      effort: effortOf(job, role.kind),
      timeoutMs: budgetLeft.ms,
      budgetUsd: budgetLeft.usd,
      onEvent(event) {
        meter.observe(event);
        onEvent(event);
      },
    },
  };
  try {
    const result = await runConfined(session, prepared, job, repo).catch((error: unknown) => crashedBy(error, run));
    await freeFullDisk(job, workspace, run, repo);
    return saveResult(job, role, result, run);
  } finally {
    const read = usageReader(agent, run.config.usage, run);
    saveSessionPoints(store, id, (await meter.finish({ read, signal })).points);
  }
}

/** Left at `running`, the job would be taken for one that a kill interrupted, and be started again without end. */
function crashedBy(error: unknown, { paths, signal }: RunContext): SessionResult {
  if (signal.aborted || scopeOf(error, paths) === "run") throw error;
  // Its sandbox could not be opened.
  if (scopeOf(error, paths) === "repo") return silentResult({ kind: "not-started", message: describeError(error) });
  return { ...KILLED, ending: { kind: "crashed", message: describeError(error) } };
}

function transcriptOf(job: Job, { logs }: RepoRuntime): string {
  return join(logs, `${latestSessionId(job)}.jsonl`);
}

function saveResult(job: Job, role: Role, session: SessionResult, { store, config, now }: RunContext): Job {
  const reported: Job = { ...job, stage: { kind: "collect", role, session } };
  store.transaction(() => {
    saveJob(store, reported);
    recordCost(
      store,
      nightOf(readSessionStart(store, latestSessionId(job)) ?? now(), config.schedule),
      session.costUsd,
    );
    saveSessionEnd(store, {
      id: latestSessionId(job),
      at: now(),
      ending: session.ending.kind,
      costUsd: session.costUsd,
    });
  })();
  return reported;
}
