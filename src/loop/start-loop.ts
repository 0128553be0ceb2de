import { randomBytes } from "node:crypto";
import { basename, join, relative } from "node:path";
import type { FoundSandbox } from "../sandbox/find-sandbox.ts";
import { addWorktree, findCheckout, removeWorktree } from "./checkout.ts";
import { chooseTask } from "./choose-task.ts";
import type { Controls } from "./core/controls.ts";
import type { Emit, LoopSummary, Outcome } from "./core/events.ts";
import { type Host, type LoopOptions, loopFolders } from "./core/options.ts";
import type { TaskSource } from "./core/task.ts";
import { runLoop } from "./engine.ts";
import { type History, HistoryWriter } from "./history/history.ts";
import { openLauncher } from "./launcher.ts";
import { lockCheckout, type PreflightResult } from "./preflight.ts";
import { sessionRunner } from "./run-session.ts";
import { openUsageGuard } from "./usage-guard.ts";

export interface LoopRequest {
  options: LoopOptions;
  host: Host;
  checked: PreflightResult;
  sandbox: FoundSandbox | null;
  controls: Controls;
  emit: Emit;
}

interface LoopResult {
  outcome: Outcome;
  setting: LoopSummary;
  history: History;
}

type Location = Pick<PreflightResult, "checkout" | "task" | "lock"> & { source: TaskSource; newBranch: string | null };

/** Puts a loop together from what the pre-flight checked, and runs it to its end. */
export async function startLoop(request: LoopRequest): Promise<LoopResult> {
  const { options, host, checked, controls } = request;
  const id = makeId(host.clock.now());
  const location = await chooseLocation(request, id);
  let agentStarted = false;
  const emit = withoutRepeats((event) => {
    agentStarted ||= event.kind === "iteration-started";
    request.emit(event);
  });
  // Left behind, it would hold the PRD's branch against the next try. Someone who quits a wait may have worked in it.
  const isUnused = (): boolean => !agentStarted && !controls.signal.aborted;
  try {
    const result = await runIn(location, id, { ...request, emit });
    return isUnused() ? { ...result, setting: { ...result.setting, branch: null } } : result;
  } finally {
    location.lock?.release();
    if (options.worktree && isUnused())
      await removeWorktree(checked.checkout, location.checkout.tree, location.newBranch);
  }
}

async function runIn(
  { checkout, task, source, newBranch }: Location,
  id: string,
  request: LoopRequest,
): Promise<LoopResult> {
  const { options, host, checked, sandbox, controls, emit } = request;
  const { env, clock, secrets } = host;
  const folders = loopFolders(env);
  const launcher = await openLauncher(checkout, sandbox, host, { signal: controls.signal, emit });
  const promptFile = source.kind === "file" ? source.path : null;
  const prompt = secrets.redact(task.prompt());
  const { model, maxIterations, budgetUsd } = options;
  const label = promptFile ? relative(checkout.cwd, promptFile) : prompt;
  const setting = {
    id,
    label,
    model,
    maxIterations,
    budgetUsd,
    branch: options.worktree ? (task.branch ?? newBranch) : null,
    cwd: checkout.cwd,
    sandbox: sandbox?.kind ?? null,
  };
  const about = { id, projectRoot: checkout.tree, prompt, promptFile, model };
  const history = new HistoryWriter(folders.history, about, clock.now, emit);
  emit({ kind: "started", setting, at: clock.now() });
  for (const text of host.config.warnings) emit({ kind: "warning", text });
  if (sandbox?.kind === "docker" && host.config.sandbox.network === "listed")
    emit({ kind: "warning", text: "sandbox.network does not apply in Docker's sandbox, which has its own rules." });
  const logs = options.debug ? join(folders.logs, id) : null;
  const runSession = sessionRunner({ options, launcher, agent: checked.agent, logs, emit });
  const guard = openUsageGuard({ agent: checked.agent, options, host, controls, emit });
  const outcome = await runLoop({
    options,
    task,
    launcher,
    runSession,
    guard,
    history,
    controls,
    secrets,
    clock,
    emit,
  });
  const record = history.finish(outcome);
  emit({ kind: "ended", outcome });
  return { outcome, setting, history: record };
}

async function chooseLocation({ options, host, checked, controls }: LoopRequest, id: string): Promise<Location> {
  if (!options.worktree) return { ...checked, source: options.source, newBranch: null };
  const tree = join(loopFolders(host.env).worktrees, `${basename(checked.checkout.tree)}-${id}`);
  // Not ralph/*: those branches belong to the night.
  const newBranch = checked.task.branch ? null : `ralph-loop/${id}`;
  const { cwd, source } = await addWorktree(checked.checkout, options.source, tree, newBranch);
  const checkout = await findCheckout(cwd, host.env, controls.signal);
  const task = await chooseTask(source, options.signal, host);
  return { checkout, task, source, newBranch, lock: lockCheckout(checkout.tree, host.env) };
}

/** Such as 20261225-071500-3fa9, in UTC, so that names sort by time. */
function makeId(now: number): string {
  const time = new Date(now).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${time}-${randomBytes(2).toString("hex")}`;
}

/** Most warnings would be true again after every iteration. */
function withoutRepeats(emit: Emit): Emit {
  const said = new Set<string>();
  return (event) => {
    if (event.kind === "warning" && said.has(event.text)) return;
    if (event.kind === "warning") said.add(event.text);
    emit(event);
  };
}
