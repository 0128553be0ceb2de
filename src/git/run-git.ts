import { type ChildProcess, spawn } from "node:child_process";
import type { Program } from "../system/program.ts";
import { describeError } from "../system/user-error.ts";
import { oneLine, truncate } from "../text/plain-text.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;
const MOST_ERROR_CHARS = 1024 * 1024;

export interface GitOptions {
  input?: string;
  /** Exit codes that are an answer and not a failure. 0 always is. */
  accept?: number[];
  env?: Record<string, string>;
  timeoutMs?: number;
  /** Stops git once it has printed this much, and returns what there is. */
  maxBytes?: number;
}

export interface GitResult {
  stdout: string;
  bytes: Buffer;
  stderr: string;
  exitCode: number;
}

/** Runs git in one repository. Whoever makes the runner decides where, with which environment, and how confined. */
export type Git = (args: string[], options?: GitOptions) => Promise<GitResult>;

export class GitError extends Error {
  readonly kind: "failed" | "timeout" | "aborted";
  readonly stderr: string;

  constructor(message: string, kind: GitError["kind"] = "failed", stderr = "") {
    super(message);
    this.name = "GitError";
    this.kind = kind;
    this.stderr = stderr;
  }
}

/** `start` turns git's arguments and extra variables into the program to run. */
export function gitRunner(start: (args: string[], env: Record<string, string>) => Program, signal?: AbortSignal): Git {
  return async (args, options = {}) => {
    const name = `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-")) ?? args[0]}`;
    if (signal?.aborted) throw new GitError(`${name} was interrupted.`, "aborted");
    return runProgram(name, start(args, options.env ?? {}), options, signal);
  };
}

/** The fields of output that git printed with `-z`. */
export function splitNul(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

export function splitLines(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

/** Ends a process that was started with `detached`, and all that stayed in its group. */
export function killGroup(pid: number | undefined, signal: NodeJS.Signals = "SIGKILL"): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // It has already gone.
  }
}

async function runProgram(
  name: string,
  program: Program,
  options: GitOptions,
  signal?: AbortSignal,
): Promise<GitResult> {
  const { input, accept = [], timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes } = options;
  const child = startProgram(name, program, input);
  let stopped: "timeout" | "aborted" | undefined;
  let lastResort: NodeJS.Timeout | undefined;
  const stop = (why: "timeout" | "aborted"): void => {
    stopped ??= why;
    // SIGTERM first, so that git removes its lock files.
    killGroup(child.pid, "SIGTERM");
    lastResort ??= setTimeout(() => {
      killGroup(child.pid);
      child.stdout?.destroy();
      child.stderr?.destroy();
    }, 2000);
  };
  const onAbort = (): void => stop("aborted");
  const timer = setTimeout(() => stop("timeout"), timeoutMs);
  signal?.addEventListener("abort", onAbort);
  const result = await collect(child, maxBytes ?? MOST_OUTPUT_BYTES);
  clearTimeout(timer);
  clearTimeout(lastResort);
  signal?.removeEventListener("abort", onAbort);

  if (stopped === "aborted") throw new GitError(`${name} was interrupted.`, stopped);
  if (stopped) throw new GitError(`${name} did not finish within ${Math.ceil(timeoutMs / 1000)} s.`, stopped);
  const { bytes } = result;
  const stderr = withoutCredentials(result.stderr);
  const exitCode = result.overflowed ? (maxBytes === undefined ? -1 : 0) : (child.exitCode ?? -1);
  if (exitCode !== 0 && !accept.includes(exitCode)) {
    const silence = exitCode > 0 ? `it exited with ${exitCode} and gave no reason` : result.trouble;
    throw new GitError(`${name} failed: ${causeIn(stderr) || silence || child.signalCode}`, "failed", stderr);
  }
  return {
    bytes,
    stderr,
    exitCode,
    get stdout(): string {
      return bytes.toString();
    },
  };
}

/** What git complained of, on one line and without its advice. */
export function causeIn(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() && !line.startsWith("hint:"));
  return truncate(oneLine(lines.slice(-8).join(" ")), 600);
}

/** Not with execa, which takes longer to load and to set up than most git commands take to run. */
function startProgram(name: string, { command, args, cwd, env }: Program, input: string | undefined): ChildProcess {
  try {
    // A session of its own has no terminal to prompt on, and lets a timeout end git's helpers too.
    const stdin = input === undefined ? "ignore" : "pipe";
    const child = spawn(command, args, { cwd, env, detached: true, stdio: [stdin, "pipe", "pipe"] });
    // git may end without reading all of it, and its exit code says whether that matters.
    child.stdin?.on("error", () => {}).end(input);
    return child;
  } catch (error) {
    throw new GitError(`${name} failed: ${describeError(error)}`);
  }
}

interface Collected {
  bytes: Buffer;
  stderr: string;
  overflowed: boolean;
  /** Why there is no exit code, unless a signal is the reason. */
  trouble: string;
}

function collect(child: ChildProcess, maxBytes: number): Promise<Collected> {
  const chunks: Buffer[] = [];
  let [size, stderr, trouble] = [0, "", ""];
  child.stdout?.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= maxBytes) return;
    trouble = `it printed more than ${maxBytes} bytes`;
    child.stdout?.destroy();
  });
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-MOST_ERROR_CHARS);
  });
  child.on("error", (error) => {
    trouble = error.message;
  });
  return new Promise((resolve) => {
    child.once("close", () => {
      resolve({ bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), stderr, overflowed: size > maxBytes, trouble });
    });
  });
}

function withoutCredentials(text: string): string {
  return text.replace(/:\/\/[^/\s@]+@/g, "://");
}
