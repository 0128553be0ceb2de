import { randomUUID } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { execa, type ResultPromise } from "execa";
import { ProcessTree, sendSignal } from "./process-tree.ts";
import type { Program } from "./program.ts";
import { describeError } from "./user-error.ts";

export interface Exit {
  /** "timeout" and "aborted" mean that ralph stopped it. */
  kind: "exited" | "timeout" | "aborted" | "not-started";
  /** Null unless it exited by itself, and not through a signal. */
  code: number | null;
  /** The end of what it printed there. */
  stderr: string;
  /** The rest of a sentence that starts with the program's name, such as "exited with code 1: no such file". */
  description: string;
}

export interface StartOptions {
  /** "terminal" hands the program the person's own terminal, for its output too. */
  input?: "pipe" | "terminal";
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
  /** Leaves what the program started running, if it exits by itself. A git hook or an alert command may mean to. */
  keepsOrphans?: boolean;
  onStdout?(chunk: Buffer): void;
  onStderr?(chunk: Buffer): void;
}

export interface RunningProgram {
  /** Settles once the program and its orphans are gone and its output is read. It never rejects. */
  ended: Promise<Exit>;
  write(text: string | Buffer): void;
  closeInput(): void;
  /** Sends TERM after `waitMs` and KILL `graceMs` later, unless it has ended by then. Only the first call counts. */
  stop(waitMs?: number, graceMs?: number): void;
}

/** `isCut` means that it was stopped for printing more than `maxBytes`. */
type ProgramOutput = Exit & { bytes: Buffer; readonly stdout: string; isCut: boolean };

/** Between TERM and KILL, so that git can remove its lock files. */
const GRACE_MS = 2000;
/** How long to wait for the pipes to close after the exit, in case an orphan holds them. */
const DRAIN_MS = 2000;
const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;
const MOST_STDERR_CHARS = 1024 * 1024;

/** Runs a program to its end, and collects what it prints. */
export async function runProgram(
  program: Program,
  options: Pick<StartOptions, "signal" | "keepsOrphans"> & {
    timeoutMs: number;
    input?: string | Buffer;
    maxBytes?: number;
  },
): Promise<ProgramOutput> {
  const { input, maxBytes = MOST_OUTPUT_BYTES } = options;
  const chunks: Buffer[] = [];
  let size = 0;
  const running = startProgram(program, {
    ...options,
    input: input === undefined ? undefined : "pipe",
    onStdout(chunk) {
      if (size <= maxBytes) chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) running.stop();
    },
  });
  if (input) running.write(input);
  running.closeInput();
  const exit = await running.ended;
  const bytes = Buffer.concat(chunks, Math.min(size, maxBytes));
  return {
    ...exit,
    bytes,
    isCut: size > maxBytes,
    get stdout(): string {
      return bytes.toString();
    },
  };
}

/** The one way in which ralph starts a process. It gets a process group of its own, and no terminal to prompt on. */
export function startProgram({ command, args, cwd, env }: Program, options: StartOptions): RunningProgram {
  if (options.signal?.aborted) return neverStarted("aborted", "was not started, because ralph was stopped.");
  const { variables, tree } = markProcessTree();
  const { input } = options;
  const failed = (cause: unknown): string => `could not be started (${describeError(cause)}).`;
  try {
    const child = execa(command, args, {
      cwd,
      env: { ...env, ...variables },
      extendEnv: false,
      detached: input !== "terminal",
      stdio: input === "terminal" ? "inherit" : [input ?? "ignore", "pipe", "pipe"],
      buffer: false,
      reject: false,
    });
    if (child.pid !== undefined) return watchChild(child, child.pid, tree, options);
    return neverStarted(
      "not-started",
      child.then(({ cause }) => failed(cause)),
    );
  } catch (error) {
    return neverStarted("not-started", failed(error));
  }
}

/** The variables that mark a program, and the tree of all that will have inherited them. */
export function markProcessTree(): { variables: Record<string, string>; tree: ProcessTree } {
  const id = randomUUID();
  return { variables: { RALPH_PROCESS_FAMILY: id }, tree: new ProcessTree(`RALPH_PROCESS_FAMILY=${id}`) };
}

function neverStarted(kind: Exit["kind"], why: string | Promise<string>): RunningProgram {
  const ended = Promise.resolve(why).then((description) => ({ kind, code: null, stderr: "", description }));
  return { ended, write() {}, closeInput() {}, stop() {} };
}

function watchChild(child: ResultPromise, pid: number, tree: ProcessTree, options: StartOptions): RunningProgram {
  const { timeoutMs, signal, keepsOrphans, onStdout, onStderr } = options;
  const group = options.input === "terminal" ? pid : -pid;
  const timers: NodeJS.Timeout[] = [];
  let state: "running" | "stopping" | "exited" = "running";
  let kind: Exit["kind"] = "exited";
  let stderr = "";

  const send = (name: NodeJS.Signals): void => {
    tree.survey(pid);
    sendSignal(group, name);
  };
  const stop = (waitMs = 0, graceMs = GRACE_MS): void => {
    if (state !== "running") return;
    state = "stopping";
    tree.survey(pid);
    timers.push(setTimeout(send, waitMs, "SIGTERM"), setTimeout(send, waitMs + graceMs, "SIGKILL"));
  };
  const giveUp = (why: "timeout" | "aborted"): void => {
    if (state === "running") kind = why;
    stop();
  };
  const onAbort = (): void => giveUp("aborted");
  signal?.addEventListener("abort", onAbort);
  if (timeoutMs !== undefined) timers.push(setTimeout(giveUp, timeoutMs, "timeout"));

  const decoder = new StringDecoder();
  child.stdout?.on("data", (chunk: Buffer) => onStdout?.(chunk));
  child.stderr?.on("data", (chunk: Buffer) => {
    onStderr?.(chunk);
    stderr += decoder.write(chunk);
    // Cut at a line break, so that no half of a secret is left for redaction to miss.
    if (stderr.length > MOST_STDERR_CHARS) stderr = stderr.slice(-MOST_STDERR_CHARS / 2).replace(/^.*/, "");
  });
  child.once("exit", () => {
    timers.splice(0).forEach(clearTimeout);
    if (state === "stopping" || !keepsOrphans) {
      tree.kill();
      if (group < 0) sendSignal(group, "SIGKILL");
    }
    state = "exited";
    // `setImmediate` lets what is still in the pipes be read first, also when this timer was held up.
    const closePipes = (): void => void [child.stdout, child.stderr].map((pipe) => pipe?.destroy());
    timers.push(setTimeout(() => setImmediate(closePipes), DRAIN_MS));
  });

  const ended = child.then(({ exitCode, signal: killedBy }): Exit => {
    timers.forEach(clearTimeout);
    signal?.removeEventListener("abort", onAbort);
    const how = killedBy ? `was ended by ${killedBy}` : `exited with code ${exitCode}`;
    const lastLines = stderr.split("\n").filter(Boolean).slice(-5).join("\n").trim();
    const code = kind === "exited" ? (exitCode ?? null) : null;
    return { kind, code, stderr, description: lastLines ? `${how}: ${lastLines}` : `${how}.` };
  });
  // A write to a program that has gone fails, and its exit says why.
  child.stdin?.on("error", () => {});
  const write = (text: string | Buffer): void => void (child.stdin?.writable && child.stdin.write(text));
  return { ended, stop, write, closeInput: () => void child.stdin?.end() };
}
