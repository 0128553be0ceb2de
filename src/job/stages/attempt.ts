import { join } from "node:path";
import { agentDriver } from "../../agent/agent.ts";
import type { SessionEvent, SessionResult } from "../../agent/api/session.ts";
import { mergeMessage } from "../../model/branch.ts";
import type { Job, Role, Session } from "../../model/job.ts";
import { isInSecondLook, latestSessionId, NOTHING_SPENT, ownSessions, standingOutcome } from "../../model/job.ts";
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
import { isAncestor } from "../../workspace/history.ts";
import type { Workspace } from "../../workspace/record.ts";
import {
  type Failure,
  prepareWorkspace,
  type RepoRuntime,
  setupError,
  tryCommit,
} from "../../workspace/repo-runtime.ts";
import { inSandbox } from "../../workspace/repository.ts";
import { beginMerge, createWorkspace, markReady, removeWorkspace } from "../../workspace/workspace.ts";
import { loadPrompts } from "../briefing/prompts.ts";
import { renderPrompt } from "../briefing/render-prompt.ts";
import { isReadOnly, ROLES } from "../briefing/roles.ts";
import { fetchScreenshots } from "../briefing/screenshots.ts";
import { inRepoScope, ScopedError, scopeOf } from "../failures/failure-scope.ts";
import { freeFullDisk } from "../failures/full-disk.ts";
import { makePictureFolder } from "./pictures.ts";
import { budgetLeftOf, outOfBudgetOutcome } from "./plan-outcome.ts";
import { withoutSecondLook } from "./plan-second-look.ts";
import { withPortLock } from "./port-lock.ts";

/** For a session during which ralph was killed, and whose transcript has no result. */
const KILLED: SessionResult = {
  ending: { kind: "interrupted" },
  costUsd: 0,
  durationMs: 0,
  replied: true,
  model: null,
  finalText: "",
  structured: null,
  denials: [],
};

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
  return withPortLock("session", repo.id, async () =>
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
  const { abilities, reportSchema, buildContext } = ROLES[role.kind];
  const context = await buildContext?.(job, repo);
  const preparing = isReadOnly(role) ? prepareForReading(job, repo) : prepare(job, repo);
  const { workspace, setupFailure } = await preparing.catch(async (error: unknown) => {
    await removeWorkspace(join(repo.workspaces, id));
    throw error;
  });
  const { folders, note } = await fetchScreenshots(job.briefing.screenshots, workspace.dir, repo);
  const pictures = isReadOnly(role) ? null : makePictureFolder(workspace);
  const parts = { job, prompts, config: repo.config, role, budgetLeft, setupFailure, context, pictures };
  const prompt = paragraphs(renderPrompt(parts), note);
  store.transaction(() => {
    saveJob(store, job);
    saveSessionStart(store, { id, jobId: job.id, at: now(), transcript });
  })();
  const meter = startMeter({ store, night: nightOf(now(), run.config.schedule), now });
  const running = inSandbox(workspace, (sandbox) =>
    agent.runUnattended({
      abilities,
      reportSchema,
      prompt,
      transcript,
      folders: { read: folders, write: pictures ? [pictures] : [] },
      signal,
      model: job.spec.settings.model,
      effort: job.spec.settings.effort,
      timeoutMs: budgetLeft.ms,
      budgetUsd: budgetLeft.usd,
      wrap: (command) => sandbox.wrap({ ...command, cwd: workspace.tree }),
      onEvent(event) {
        meter.observe(event);
        onEvent(event);
      },
    }),
  );
  try {
    const result = await running.catch((error: unknown) => crashedBy(error, run));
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

interface Prepared {
  workspace: Workspace;
  setupFailure: Failure | null;
}

/** A bare checkout, with no `copy` or `setup`. It is never marked ready, so nothing in it is ever saved. */
async function prepareForReading(job: Job, repo: RepoRuntime): Promise<Prepared> {
  const { name: branch, head: start, target: base } = job.branch;
  const dir = join(repo.workspaces, latestSessionId(job));
  return { workspace: await createWorkspace({ ...repo, dir, branch, start, base }), setupFailure: null };
}

async function prepare(job: Job, repo: RepoRuntime): Promise<Prepared> {
  const { name, head, start, target, conflicts } = job.branch;
  // What fails on the base too is the repo's failure. Setup that the branch itself broke is the agent's to mend.
  const blameBase = async (error: unknown): Promise<void> => {
    if (head === start) throw new ScopedError("repo", error);
    await requireSoundBase(job, repo);
  };
  const checkout = { name: latestSessionId(job), branch: name, start: head, base: target };
  const { workspace, failure } = await prepareWorkspace(repo, checkout).catch(async (error: unknown) => {
    await blameBase(error);
    throw error;
  });
  if (failure) await blameBase(setupError(failure));
  if (conflicts.length > 0 && !(await isAncestor(repo.mirror, target.sha, head)))
    await beginMerge(workspace, { sha: target.sha, message: mergeMessage(job.branch) });
  await markReady(workspace);
  repo.signal.throwIfAborted();
  return { workspace, setupFailure: failure };
}

/** Throws, as the repo's failure, unless the base can be checked out and set up. */
function requireSoundBase({ id, branch }: Job, repo: RepoRuntime): Promise<void> {
  return inRepoScope(async () => {
    const checkout = { name: `${id}-base`, branch: branch.name, start: branch.start, base: branch.target };
    const trial = await tryCommit(repo, checkout, null);
    if (trial.kind !== "passed") throw setupError(trial.failure);
  });
}
