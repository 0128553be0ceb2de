import { join } from "node:path";
import type { Agent } from "../../agent/agent.ts";
import { REPORT_SCHEMA } from "../../agent/api/report.ts";
import { agentEnvironment, unattendedArgs } from "../../agent/claude/invocation.ts";
import { loginSecrets } from "../../agent/claude/login.ts";
import type { SessionEvent } from "../../agent/claude/parse-events.ts";
import type { SessionResult } from "../../agent/claude/parse-result.ts";
import { runSession } from "../../agent/claude/session.ts";
import { attemptId, type Job, type Outcome, type Spent } from "../../model/job.ts";
import { confine } from "../../sandbox/sandbox.ts";
import type { Store } from "../../store/database.ts";
import { saveAttemptEnd, saveAttemptPoints, saveAttemptStart, saveJob } from "../../store/jobs.ts";
import { UserError } from "../../system/user-error.ts";
import { inlineCode, paragraphs } from "../../text/escape.ts";
import { gistOf } from "../../text/plain-text.ts";
import { startMeter } from "../../usage/meter.ts";
import type { NightSpan } from "../../usage/plan-gate.ts";
import { isAncestor } from "../../workspace/history.ts";
import {
  describeFailure,
  type Failure,
  prepareWorkspace,
  tryCommit,
  type Workshop,
} from "../../workspace/repo-runtime.ts";
import { beginMerge, markReady, removeWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { renderPrompt } from "../briefing/render-prompt.ts";
import { fetchScreenshots } from "../briefing/screenshots.ts";
import { mergeMessage } from "../merge-base.ts";
import { remainingOf } from "./plan-outcome.ts";
import type { Destination } from "./push.ts";

export interface Metering {
  store: Store;
  night: NightSpan;
  now: () => number;
  onEvent(event: SessionEvent): void;
}

export function transcriptOf(job: Job, { logs }: Pick<Workshop, "logs">): string {
  return join(logs, `${attemptId(job)}.jsonl`);
}

/** One agent session in a fresh workspace. Its result is saved the moment it ends, and the workspace is left for `collect`. */
export async function runAttempt(
  waiting: Job,
  repairOf: Outcome | null,
  workshop: Workshop,
  agent: Agent,
  metering: Metering & { to: Destination },
): Promise<Job> {
  const { store, night, now, onEvent } = metering;
  const job: Job = { ...waiting, attempts: waiting.attempts + 1, stage: { kind: "running", repairOf } };
  const id = attemptId(job);
  const remaining = remainingOf(job, agent.config);
  const { workspace, setupFailure } = await prepare(job, workshop, repairOf !== null).catch(async (error: unknown) => {
    await removeWorkspace(join(workshop.workspaces, id));
    throw error;
  });
  const { folders, note } = await fetchScreenshots(job.screenshots ?? [], workspace.dir, metering.to, workshop.signal);
  const prompt = renderPrompt({
    job: { ...job, briefing: paragraphs(job.briefing, note) },
    prompts: agent.prompts,
    config: workshop.config,
    isRepair: repairOf !== null,
    remaining,
    setupFailure,
  });
  const transcript = transcriptOf(job, workshop);
  store.transaction(() => {
    saveJob(store, job);
    saveAttemptStart(store, { id, jobId: job.id, at: now(), transcript });
  })();

  const meter = startMeter({ store, night, now });
  const session = await startAgent(workspace, agent, workshop, { prompt, transcript, remaining, folders }, (event) => {
    meter.observe(event);
    onEvent(event);
  });
  const reported = saveSession(store, job, repairOf, session, now());
  const { points } = await meter.finish({ costUsd: session.costUsd, read: agent.readUsage, signal: workshop.signal });
  saveAttemptPoints(store, id, points);
  return reported;
}

export function saveSession(
  store: Store,
  job: Job,
  repairOf: Outcome | null,
  session: SessionResult,
  now: number,
): Job {
  const reported: Job = { ...job, stage: { kind: "collect", repairOf, session } };
  store.transaction(() => {
    saveJob(store, reported);
    saveAttemptEnd(store, { id: attemptId(job), at: now, ending: session.ending.kind, costUsd: session.costUsd });
  })();
  return reported;
}

async function prepare(
  job: Job,
  workshop: Workshop,
  isRepair: boolean,
): Promise<{ workspace: Workspace; setupFailure: Failure | null }> {
  const checkout = { name: attemptId(job), branch: job.branch, start: job.head, base: job.base };
  const { workspace, failure } = await prepareWorkspace(workshop, checkout);
  if (failure && !isRepair) {
    // Setup that the branch itself broke is the agent's to mend.
    const onBase =
      job.head === job.base.sha
        ? failure
        : await tryCommit(workshop, { ...checkout, name: `${job.id}-base`, start: job.base.sha }, null);
    if (onBase) {
      throw new UserError(
        `Setup ${inlineCode(onBase.command)} failed (${describeFailure(onBase)}): ${inlineCode(gistOf(onBase.output) || "no output", 250)}.`,
        {
          hint: "Mend it, or correct `setup` in the config. `ralph doctor --deep` runs it again.",
        },
      );
    }
  }
  if (job.conflicts.length > 0 && !(await isAncestor(workshop.mirror, job.base.sha, job.head))) {
    await beginMerge(workspace, { sha: job.base.sha, message: mergeMessage(job) });
  }
  await markReady(workspace);
  workshop.signal.throwIfAborted();
  return { workspace, setupFailure: failure };
}

async function startAgent(
  workspace: Workspace,
  { config, claude, permissions, login, host }: Agent,
  { secrets, signal }: Workshop,
  {
    prompt,
    transcript,
    remaining,
    folders,
  }: { prompt: string; transcript: string; remaining: Spent; folders: string[] },
  onEvent: (event: SessionEvent) => void,
): Promise<SessionResult> {
  const program = confine(workspace, {
    command: claude,
    args: unattendedArgs({
      permissions,
      model: config.model,
      budgetUsd: remaining.usd,
      schema: REPORT_SCHEMA,
      mcpConfig: config.mcp_config,
      addDirs: folders,
    }),
    env: agentEnvironment({ host, agent: config, login }),
    read: [...(config.mcp_config ? [config.mcp_config] : []), ...folders],
    write: login.write,
  });
  // Claude Code may renew its tokens before the session, and during it.
  secrets.add(...loginSecrets(login, host));
  const session = await runSession({
    program,
    prompt,
    transcript,
    secrets,
    signal,
    onEvent,
    timeoutMs: remaining.ms,
    allowApiKey: config.billing === "api",
  });
  secrets.add(...loginSecrets(login, host));
  return session;
}
