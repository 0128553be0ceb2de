import type { Emit, Question } from "./events.ts";
import type { Clock } from "./options.ts";

/** The person's hand on a running loop. The UI and signal handlers press; the engine waits. */
export class Controls {
  /** Somebody is there to answer. */
  readonly attended: boolean;
  readonly #stop = new AbortController();
  #pauseWanted = false;
  #release: ((answer: string) => void) | null = null;
  #holds = 0;

  constructor(attended: boolean) {
    this.attended = attended;
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get pauseWanted(): boolean {
    return this.#pauseWanted;
  }

  /** How often the loop has stood still, which is when people edit files. */
  get holds(): number {
    return this.#holds;
  }

  /** A pause begins when the running iteration has ended. */
  togglePause(): void {
    if (this.#pauseWanted) this.resume();
    else this.#pauseWanted = true;
  }

  /** Ends a pause, a wait or a question. */
  resume(answer = ""): void {
    this.#pauseWanted = false;
    this.#release?.(answer);
  }

  quit(): void {
    this.#stop.abort();
    this.#release?.("");
  }

  async pauseIfWanted(emit: Emit): Promise<void> {
    if (this.#pauseWanted) await this.#hold(emit, () => emit({ kind: "paused" }));
  }

  /** The answer, which is empty if the person only resumed or quit. */
  ask(question: Question, emit: Emit): Promise<string> {
    return this.#hold(emit, () => emit({ kind: "asking", question }));
  }

  async wait({ reason, until }: { reason: string; until: number }, clock: Clock, emit: Emit): Promise<void> {
    const over = new AbortController();
    await this.#hold(emit, () => {
      emit({ kind: "waiting", reason, until });
      void clock.sleepUntil(until, over.signal).then(() => over.signal.aborted || this.#release?.(""));
    });
    over.abort();
  }

  async #hold(emit: Emit, announce: () => void): Promise<string> {
    if (this.signal.aborted) return "";
    this.#holds++;
    const answer = await new Promise<string>((resolve) => {
      this.#release = resolve;
      announce();
    });
    this.#release = null;
    if (!this.signal.aborted) emit({ kind: "resumed" });
    return answer;
  }
}
