import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically, writeQuickly } from "../../system/files.ts";
import { describeError } from "../../system/user-error.ts";
import { tail } from "../../text/plain-text.ts";
import type { Emit, Iteration, Outcome } from "../core/events.ts";
import { renderOutcome } from "../output/render-outcome.ts";

/** The file `~/.ralph/history/<id>.json`. Times are in milliseconds. */
export interface History {
  id: string;
  timestamp: number;
  projectRoot: string;
  /** As the loop began. */
  prompt: string;
  promptFile: string | null;
  model: string;
  iterations: Iteration[];
  result: Outcome["kind"] | "running";
  /** The result as a sentence. */
  detail: string | null;
  totalDuration: number;
  costUsd: number;
  /** Tells a loop that is running from one that was killed. */
  pid: number;
}

/** The whole file is written again after each iteration, so it has to stay small. */
const LONGEST_OUTPUT = 16_000;

export class HistoryWriter {
  readonly #file: string;
  readonly #history: History;
  readonly #now: () => number;
  readonly #emit: Emit;

  constructor(
    folder: string,
    about: Pick<History, "id" | "projectRoot" | "prompt" | "promptFile" | "model">,
    now: () => number,
    emit: Emit,
  ) {
    this.#file = join(folder, `${about.id}.json`);
    this.#now = now;
    this.#emit = emit;
    const totals = { totalDuration: 0, costUsd: 0, pid: process.pid };
    this.#history = { ...about, timestamp: now(), iterations: [], result: "running", detail: null, ...totals };
    this.#save();
  }

  get costUsd(): number {
    return this.#history.costUsd;
  }

  /** Apart from `add`, since a session that the plan's limit cut short costs without being an iteration. */
  spend(costUsd: number): void {
    this.#history.costUsd = Math.round((this.#history.costUsd + costUsd) * 1e6) / 1e6;
  }

  add(iteration: Iteration): void {
    this.#history.iterations.push({ ...iteration, output: tail(iteration.output, LONGEST_OUTPUT) });
    this.#save();
  }

  finish(outcome: Outcome): History {
    Object.assign(this.#history, { result: outcome.kind, detail: renderOutcome(outcome) });
    this.#save();
    return this.#history;
  }

  #save(): void {
    this.#history.totalDuration = this.#now() - this.#history.timestamp;
    try {
      mkdirSync(dirname(this.#file), { recursive: true });
      // Only the last version is worth a wait for the disk.
      const write = this.#history.result === "running" ? writeQuickly : writeAtomically;
      write(this.#file, `${JSON.stringify(this.#history, null, 2)}\n`, 0o600);
    } catch (error) {
      this.#emit({ kind: "warning", text: `The history could not be saved: ${describeError(error)}` });
    }
  }
}
