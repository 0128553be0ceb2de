import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { inSandbox, type StepOptions } from "../sandbox/sandbox.ts";
import type { Blocked } from "../sandbox/step-report.ts";
import { startProgram } from "../system/run-program.ts";
import { type Secrets, withholdSecrets } from "../system/secrets.ts";
import { tail, terminalText } from "../text/plain-text.ts";
import type { Workspace } from "./record.ts";
import { workspacePolicy } from "./repository.ts";

export interface CommandEnding {
  kind: "passed" | "failed" | "timeout" | "aborted";
  exitCode: number | null;
  /** The end of stdout and stderr together, without secrets or terminal escapes. */
  output: string;
  blocked: Blocked;
}

export interface CommandResult extends CommandEnding {
  /** `start` failed, so `exitCode` and `output` are its own, and the command did not run. */
  hasStartFailed: boolean;
  leftRunning: string[];
}

export interface CommandOptions {
  /** A line of shell, written by the owner. */
  command: string;
  env?: Record<string, string>;
  read?: string[];
  step?: StepOptions;
  timeoutMs: number;
  signal?: AbortSignal;
  /** The output is added to its end. */
  logFile: string;
  secrets: Secrets;
}

const TAIL_CHARS = 16_000;
const LONGEST_LOG_CHARS = 20_000_000;

/** Runs setup or verify in the workspace. Nothing that it started is left running. */
export async function runCommand(workspace: Workspace, options: CommandOptions): Promise<CommandResult> {
  const { command, env, read, step = {}, timeoutMs, signal, logFile, secrets } = options;
  const [output, decoder] = [openOutput(logFile, secrets), new StringDecoder()];
  const add = (chunk: Buffer): void => output.add(decoder.write(chunk));
  const outOfTime = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startClock = (): void => {
    timer = setTimeout(() => outOfTime.abort(), timeoutMs);
  };
  // `start` has a time limit of its own.
  const services = step.services && { ...step.services, onStarted: startClock };
  const running = inSandbox(workspacePolicy(workspace), { ...step, services, signal }, async (sandbox) => {
    const program = await sandbox.wrap({
      command: workspace.policy.env.SHELL ?? "/bin/sh",
      // One pipe keeps the two streams in order. CI turns off watch modes and prompts.
      args: ["-c", `exec 2>&1; ${command}`],
      cwd: workspace.tree,
      env: { CI: "true", ...env },
      read,
    });
    if (!services) startClock();
    const until = AbortSignal.any([sandbox.signal, outOfTime.signal]);
    const exit = await startProgram(program, { signal: until, onStdout: add, onStderr: add }).ended;
    if (exit.kind === "not-started") output.add(`${program.command} ${exit.description}`);
    return exit;
  }).finally(() => clearTimeout(timer));
  const { result: exit, report } = await running.catch((error: unknown) => {
    output.close();
    throw error;
  });
  const { startFailure, blocked, leftRunning } = report;
  output.add(startFailure?.output ?? "");
  const stopped = outOfTime.signal.aborted ? "timeout" : "aborted";
  const kind = startFailure?.kind ?? (exit.kind === "aborted" ? stopped : exit.code === 0 ? "passed" : "failed");
  return {
    kind,
    exitCode: exit.code,
    output: output.close(),
    blocked,
    hasStartFailed: startFailure !== null,
    leftRunning,
  };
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
