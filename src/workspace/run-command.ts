import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { execa } from "execa";
import { killGroup } from "../git/run-git.ts";
import { confine } from "../sandbox/sandbox.ts";
import type { Program } from "../system/program.ts";
import { withholdSecrets } from "../system/secret-text.ts";
import type { Secrets } from "../system/secrets.ts";
import { tail, terminalText } from "../text/plain-text.ts";
import { endStrays } from "./strays.ts";
import type { Workspace } from "./workspace.ts";

export interface CommandResult {
  kind: "passed" | "failed" | "timeout" | "aborted";
  exitCode: number | null;
  /** The end of stdout and stderr together, without secrets or terminal escapes. */
  output: string;
  durationMs: number;
}

export interface CommandOptions {
  /** A line of shell, written by the owner. */
  command: string;
  env?: Record<string, string>;
  read?: string[];
  timeoutMs: number;
  signal?: AbortSignal;
  /** The output is added to its end. */
  logFile: string;
  secrets: Secrets;
}

const TAIL_CHARS = 16_000;
const LONGEST_LOG_CHARS = 20_000_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs setup or verify in the workspace. Nothing that it started is left running. */
export async function runCommand(workspace: Workspace, options: CommandOptions): Promise<CommandResult> {
  const { command, env, read, signal, logFile, secrets } = options;
  if (signal?.aborted) return { kind: "aborted", exitCode: null, output: "", durationMs: 0 };
  const program = confine(workspace, {
    command: workspace.sandbox.env.SHELL ?? "/bin/sh",
    // One pipe keeps the two streams in order. CI turns off watch modes and prompts.
    args: ["-c", `exec 2>&1; ${command}`],
    env: { CI: "true", ...env },
    read,
  });
  const output = openOutput(logFile, secrets);
  const startedAt = performance.now();
  const ending = await supervise(program, options, output.add, () => endStrays(workspace));
  return { ...ending, output: output.close(), durationMs: Math.round(performance.now() - startedAt) };
}

async function supervise(
  { command, args, cwd, env }: Program,
  { timeoutMs, signal }: CommandOptions,
  onText: (text: string) => void,
  endRest: () => Promise<void>,
): Promise<Pick<CommandResult, "kind" | "exitCode">> {
  const plain = { extendEnv: false, detached: true, reject: false, buffer: false, stdin: "ignore" } as const;
  const child = execa(command, args, { ...plain, cwd, env });
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", onText);
  let stopped: "timeout" | "aborted" | undefined;
  const stop = (why: "timeout" | "aborted"): void => {
    stopped ??= why;
    killGroup(child.pid);
  };
  const onAbort = (): void => stop("aborted");
  const timer = setTimeout(() => stop("timeout"), Math.min(timeoutMs, LONGEST_TIMER_MS));
  signal?.addEventListener("abort", onAbort);
  // A server left in the background holds the pipe open, so the exit is awaited first and the output after.
  await Promise.race([child, new Promise((resolve) => child.once("exit", resolve))]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", onAbort);
  killGroup(child.pid);
  await endRest();
  const giveUp = setTimeout(() => [child.stdout, child.stderr].map((stream) => stream?.destroy()), 5000);
  const { exitCode = null, originalMessage } = await child;
  clearTimeout(giveUp);
  if (stopped) return { kind: stopped, exitCode: null };
  if (child.pid === undefined) onText(originalMessage ?? "");
  return { kind: exitCode === 0 ? "passed" : "failed", exitCode };
}

/** Redacts output on its way to the log, and keeps only its end in memory. */
function openOutput(logFile: string, secrets: Secrets): { add(text: string): void; close(): string } {
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  const descriptor = openSync(logFile, "a", 0o600);
  // A secret may arrive in two pieces, so this much waits for what comes next.
  const heldChars = secrets.list()[0]?.length ?? 0;
  let held = "";
  let end = "";
  let seen = 0;
  const log = (text: string): void => {
    try {
      writeFileSync(descriptor, text);
    } catch {
      // A full disk costs the log, not the result.
    }
  };
  const pass = (text: string): void => {
    if (seen < LONGEST_LOG_CHARS) log(text);
    seen += text.length;
    end = (end + text).slice(-2 * TAIL_CHARS);
  };
  return {
    add(text: string): void {
      const clean = secrets.redact(held + text);
      const cut = Math.max(0, clean.length - heldChars);
      const whole = /[\udc00-\udfff]/.test(clean.charAt(cut)) ? cut - 1 : cut;
      pass(clean.slice(0, whole));
      held = clean.slice(whole);
    },
    close(): string {
      pass(held);
      if (seen > LONGEST_LOG_CHARS) log(`\n[The output was too long for this log. It ended with:]\n${end}`);
      closeSync(descriptor);
      return tail(withholdSecrets(terminalText(end), secrets), TAIL_CHARS);
    },
  };
}
