import type { AccountCause, SessionEnding, SessionResult } from "../agent/api/session.ts";
import type { Secrets } from "../system/secrets.ts";
import { describeError } from "../system/user-error.ts";
import type { Controls } from "./core/controls.ts";
import type { Emit, Iteration, Outcome, Question } from "./core/events.ts";
import type { Clock, LoopOptions } from "./core/options.ts";
import { type LoopStatus, planNextStep } from "./core/plan-next-step.ts";
import { findSignal, type Signal } from "./core/signal.ts";
import type { Task } from "./core/task.ts";
import type { HistoryWriter } from "./history/history.ts";
import type { Launcher } from "./launcher.ts";
import { renderTheirEdits } from "./output/render-lines.ts";
import { type News, renderNote } from "./render-note.ts";
import type { RunSession } from "./run-session.ts";
import type { UsageGuard } from "./usage-guard.ts";
import { runVerify } from "./verify.ts";
import { WorkTracker } from "./work-tracker.ts";

/** Account trouble that no wait can mend. */
const ACCOUNT_FIXES: Partial<Record<AccountCause, string>> = {
  login: "To log in, run: claude auth login",
  credits: "Choose a model that your plan covers, with --model.",
  "api-key": "Check the key in ANTHROPIC_API_KEY, and its credit.",
  bare: "Unset CLAUDE_CODE_SIMPLE if it is set. Otherwise update ralph, or use an earlier Claude Code.",
};

interface LoopParts {
  options: LoopOptions;
  task: Task;
  launcher: Launcher;
  runSession: RunSession;
  guard: UsageGuard;
  history: HistoryWriter;
  controls: Controls;
  secrets: Secrets;
  clock: Clock;
  emit: Emit;
}

const TAGS = { complete: "COMPLETE", blocked: "BLOCKED", decide: "DECIDE" } as const;
const NO_COMMIT = { commit: null, commitError: null };

/** Runs iterations until something ends the loop. It only emits events: showing them is the caller's business. */
export async function runLoop(parts: LoopParts): Promise<Outcome> {
  try {
    return await new Loop(parts).run();
  } catch (error) {
    if (parts.controls.signal.aborted) return { kind: "interrupted" };
    return { kind: "failed", message: parts.secrets.redact(describeError(error)) };
  }
}

class Loop {
  readonly #parts: LoopParts;
  readonly #work: WorkTracker;
  readonly #standing: LoopStatus;
  #news: News = {};
  #refusals = 0;
  #holdsSeen = -1;

  constructor(parts: LoopParts) {
    this.#parts = parts;
    this.#work = new WorkTracker(parts.launcher.checkout, parts.task);
    const { maxIterations } = parts.options;
    this.#standing = { iteration: 0, maxIterations, signal: null, complete: false, idle: 0, failures: 0 };
  }

  async run(): Promise<Outcome> {
    const { task, launcher, options, emit } = this.#parts;
    for (const text of await task.prepare(launcher.checkout)) emit({ kind: "warning", text });
    if (options.autoCommit && !launcher.checkout.git) {
      emit({ kind: "warning", text: "This folder is not in a git repository, so nothing is committed." });
    }
    if ((await this.#judge(null)).complete) return { kind: "completed" };
    for (;;) {
      const outcome = (await this.#admit()) ?? (await this.#iterate());
      if (outcome) return outcome;
    }
  }

  async #admit(): Promise<Outcome | null> {
    const { options, launcher, controls, guard, emit } = this.#parts;
    if (this.#budgetLeft() === 0) return { kind: "budget" };
    do {
      await controls.pauseIfWanted(emit);
      const refusal = await guard.admit();
      if (controls.signal.aborted) return { kind: "interrupted" };
      if (refusal) return refusal;
    } while (controls.pauseWanted);
    if (this.#holdsSeen === controls.holds) return null;
    this.#holdsSeen = controls.holds;
    await this.#work.noteTheirEdits();
    const theirs = options.autoCommit && launcher.checkout.git ? this.#work.listTheirs() : [];
    if (theirs.length > 0) emit({ kind: "warning", text: renderTheirEdits(theirs) });
    return null;
  }

  async #iterate(): Promise<Outcome | null> {
    const { task, guard, history, clock, emit } = this.#parts;
    const [number, startedAt, prompt] = [this.#standing.iteration + 1, clock.now(), task.prompt()];
    emit({ kind: "iteration-started", number, at: startedAt });
    const session = await this.#runAgent(number, prompt);
    const { ending } = session;
    if (ending.kind === "account" && ending.resetsAt !== null) {
      // This was no iteration. What it wrote is still looked at, or the wait would make it pass for the person's.
      await this.#judge(null);
      if (await this.#work.madeProgress()) this.#standing.idle = 0;
      return guard.outlast(ending.resetsAt, ++this.#refusals);
    }
    this.#refusals = 0;
    const facts = await this.#conclude(session, prompt);
    const iteration = { number, duration: clock.now() - startedAt, ...facts };
    this.#standing.iteration = number;
    history.add(iteration);
    emit({ kind: "iteration-ended", iteration });
    return this.#nextStep(session.lateTrouble ?? ending, iteration);
  }

  async #runAgent(number: number, prompt: string): Promise<SessionResult> {
    const { runSession, task, guard, history, options, controls, emit } = this.#parts;
    const session = await runSession({
      number,
      prompt,
      budgetUsd: this.#budgetLeft(),
      signal: controls.signal,
      note: [renderNote(prompt, options.signal, this.#news), task.note?.()].filter(Boolean).join("\n\n"),
      onEvent(event) {
        guard.observe(event);
        emit({ kind: "agent", event });
      },
    });
    if (session.ending.kind === "completed") this.#news = {};
    if (session.lateTrouble) emit({ kind: "warning", text: session.lateTrouble.message });
    history.spend(session.costUsd);
    emit({ kind: "spent", costUsd: history.costUsd });
    return session;
  }

  async #conclude(session: SessionResult, prompt: string): Promise<Omit<Iteration, "number" | "duration">> {
    const { task, options, controls } = this.#parts;
    const { finalText: output, costUsd } = session;
    const error = describeFailure(session.ending);
    const signal = error ? null : await findSignal(output, options.signal);
    const doneBefore = countDone(task);
    const changed = await this.#unlessQuit(this.#work.madeProgress());
    const { complete, verified } = await this.#judge(signal);
    const commits = options.autoCommit && !error && !controls.signal.aborted;
    const { commit, commitError } = commits ? await this.#commit(output) : NO_COMMIT;
    // What `--verify` and git's hooks wrote is nobody's progress. A report with a date in it would hide every stall.
    if (verified !== null || commits || task.stories().length > 0) await this.#unlessQuit(this.#work.madeProgress());
    // Ticking off a task is progress, also in a file that git does not see.
    const progress = changed || countDone(task) > doneBefore || hasChanged(task, prompt);
    const { idle, failures } = this.#standing;
    const streaks = { idle: progress ? 0 : idle + (error ? 0 : 1), failures: error ? failures + 1 : 0 };
    Object.assign(this.#standing, { signal, complete, ...streaks });
    return { output, promiseTag: signal && TAGS[signal.kind], costUsd, error, progress, commit, commitError, verified };
  }

  /** Quitting ends git too, but the iteration still has to be judged and recorded. */
  async #unlessQuit<T>(look: Promise<T>): Promise<T | null> {
    try {
      return await look;
    } catch (error) {
      if (this.#parts.controls.signal.aborted) return null;
      throw error;
    }
  }

  async #commit(finalText: string): Promise<Pick<Iteration, "commit" | "commitError">> {
    const result = await this.#work.commit(finalText, this.#parts.secrets, this.#parts.emit);
    if (result.kind === "committed") return { ...NO_COMMIT, commit: result.sha };
    if (result.kind === "nothing") return NO_COMMIT;
    this.#news.refusedCommit = result.output;
    return { ...NO_COMMIT, commitError: result.reason };
  }

  async #judge(signal: Signal | null): Promise<{ complete: boolean; verified: boolean | null }> {
    const { task, emit } = this.#parts;
    const { complete, verify, warnings = [] } = await task.judge(signal);
    for (const text of warnings) emit({ kind: "warning", text });
    const verified = complete || verify ? await this.#verify() : null;
    if (task.stories().length > 0) emit({ kind: "stories", stories: task.stories() });
    return { complete: complete && verified !== false, verified };
  }

  async #verify(): Promise<boolean | null> {
    const { task, launcher, options, controls, secrets, emit } = this.#parts;
    const { verify: command, timeoutMs } = options;
    if (command === null) return null;
    const noteByproducts = await this.#unlessQuit(this.#work.watchVerify());
    if (!noteByproducts || controls.signal.aborted) return false;
    emit({ kind: "verifying", command });
    const { passed, output } = await runVerify(command, launcher, { timeoutMs, secrets, signal: controls.signal });
    await this.#unlessQuit(noteByproducts());
    if (controls.signal.aborted) return false;
    emit({ kind: "verified", passed, output });
    this.#news.verify = passed ? undefined : { command, output };
    if (!passed) await task.verifyFailed(output);
    return passed;
  }

  async #nextStep(ending: SessionEnding, { error }: Iteration): Promise<Outcome | null> {
    if (this.#parts.controls.signal.aborted) return { kind: "interrupted" };
    const step = planNextStep(this.#standing);
    if (step.kind === "completed") return step;
    if (ending.kind === "budget") return { kind: "budget" };
    const fix = ending.kind === "account" && ACCOUNT_FIXES[ending.cause];
    if (fix) return { kind: "failed", message: `${describeFailure(ending)} ${fix}` };
    switch (step.kind) {
      case "continue":
        return null;
      case "blocked":
        return (await this.#ask({ kind: "blocked", text: step.reason })) ? null : step;
      case "decide":
        return (await this.#ask({ kind: "decide", text: step.question })) ? null : step;
      case "failing":
        return { kind: "failed", message: `Three iterations in a row failed. The last: ${error}` };
      case "limit":
      case "stalled":
        return step;
    }
  }

  /** False if there is nobody to ask, or no iteration left to hear the answer. */
  async #ask(question: Question): Promise<boolean> {
    const { controls, emit } = this.#parts;
    if (!controls.attended || this.#standing.iteration === this.#standing.maxIterations) return false;
    const text = (await controls.ask(question, emit)).trim();
    if (text) this.#news.answer = { question, text };
    this.#standing.idle = 0;
    return !controls.signal.aborted;
  }

  #budgetLeft(): number | null {
    const { options, history } = this.#parts;
    return options.budgetUsd === null ? null : Math.max(0, options.budgetUsd - history.costUsd);
  }
}

function describeFailure(ending: SessionEnding): string | null {
  switch (ending.kind) {
    case "completed":
      return null;
    case "budget":
      return "The budget ran out.";
    case "timeout":
      return "It ran out of time (--timeout).";
    case "idle":
      return "Claude Code went silent.";
    case "interrupted":
      return "It was stopped.";
    case "limit":
    case "account":
    case "not-started":
    case "crashed":
      return ending.message;
  }
}

function countDone(task: Task): number {
  return task.stories().filter(({ state }) => state === "done").length;
}

function hasChanged(task: Task, prompt: string): boolean {
  try {
    return task.prompt() !== prompt;
  } catch {
    // If the loop goes on, the next iteration reports what is wrong with the file.
    return false;
  }
}
