import { execa } from "execa";
import { oneLine, truncate } from "../markdown/plain-text.ts";
import type { Program } from "../process/program.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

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
  // A session of its own has no terminal to prompt on, and lets a timeout end git's helpers too.
  const child = execa(program.command, program.args, {
    cwd: program.cwd,
    env: program.env,
    extendEnv: false,
    detached: true,
    reject: false,
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: { stdout: maxBytes ?? MOST_OUTPUT_BYTES },
    ...(input === undefined ? { stdin: "ignore" } : { input }),
  });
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
  const result = await child;
  clearTimeout(timer);
  clearTimeout(lastResort);
  signal?.removeEventListener("abort", onAbort);

  if (stopped === "aborted") throw new GitError(`${name} was interrupted.`, stopped);
  if (stopped) throw new GitError(`${name} did not finish within ${Math.ceil(timeoutMs / 1000)} s.`, stopped);
  const bytes = asBuffer(result.stdout);
  const stderr = withoutCredentials(asBuffer(result.stderr).toString());
  const exitCode = result.isMaxBuffer ? (maxBytes === undefined ? -1 : 0) : (result.exitCode ?? -1);
  if (exitCode !== 0 && !accept.includes(exitCode)) {
    const silence = exitCode > 0 ? `it exited with ${exitCode} and gave no reason` : result.originalMessage;
    throw new GitError(`${name} failed: ${causeIn(stderr) || silence || result.signal}`, "failed", stderr);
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

function asBuffer(output: unknown): Buffer {
  return output instanceof Uint8Array ? Buffer.from(output.buffer, output.byteOffset, output.length) : Buffer.alloc(0);
}

function withoutCredentials(text: string): string {
  return text.replace(/:\/\/[^/\s@]+@/g, "://");
}
