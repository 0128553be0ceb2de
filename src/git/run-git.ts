import type { Program } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { oneLine, truncate } from "../text/plain-text.ts";

export const DEFAULT_TIMEOUT_MS = 10 * 60_000;

interface GitOptions {
  input?: string | Buffer;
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
export function gitRunner(
  start: (args: string[], env: Record<string, string>) => Program | Promise<Program>,
  signal?: AbortSignal,
): Git {
  return async (args, options = {}) => {
    const { input, accept = [], timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes } = options;
    const name = `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-")) ?? args[0]}`;
    const program = await start(args, options.env ?? {});
    const result = await runProgram(program, { input, timeoutMs, maxBytes, signal, keepsOrphans: true });
    if (result.kind === "aborted" || result.kind === "timeout") throw gitStopped(name, result.kind, timeoutMs);
    if (result.isCut && maxBytes === undefined) throw new GitError(`${name} failed: it printed too much`);
    const exitCode = result.isCut ? 0 : (result.code ?? -1);
    if (exitCode !== 0 && !accept.includes(exitCode)) throw gitFailed(name, result.stderr, `it ${result.description}`);
    return Object.assign(result, { exitCode, stderr: withoutCredentials(result.stderr) });
  };
}

export function gitStopped(name: string, why: "aborted" | "timeout", timeoutMs: number): GitError {
  const how = why === "aborted" ? "was interrupted" : `did not finish within ${Math.ceil(timeoutMs / 1000)} s`;
  return new GitError(`${name} ${how}.`, why);
}

/** `otherwise` is the cause to give if git printed none. */
export function gitFailed(name: string, stderr: string, otherwise: string): GitError {
  const clean = withoutCredentials(stderr);
  return new GitError(`${name} failed: ${causeIn(clean) || otherwise}`, "failed", clean);
}

/** The fields of output that git printed with `-z`. */
export function splitNul(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

export function splitLines(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

/** What git complained of, on one line and without its advice. */
export function causeIn(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() && !line.startsWith("hint:"));
  return truncate(oneLine(lines.slice(-8).join(" ")), 600);
}

function withoutCredentials(text: string): string {
  return text.replace(/:\/\/[^/\s@]+@/g, "://");
}
