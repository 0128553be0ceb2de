import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { LineSplitter } from "../../system/lines.ts";
import { Descendants, FAMILY_VARIABLE, sendSignal } from "../../system/process-tree.ts";
import type { Program } from "../../system/program.ts";
import { describeError } from "../../system/user-error.ts";

export interface Exit {
  code: number | null;
  /** The rest of a sentence that starts with its name, such as "exited with code 1: " and the end of stderr. */
  description: string;
}

export interface Child {
  /** Settles once the process and its descendants are gone and its output is read. It never rejects. */
  exited: Promise<Exit>;
  /** Writes one line of JSON to stdin. */
  send(message: object): void;
  closeInput(): void;
  /** Sends TERM after `waitMs`, and KILL `graceMs` later, unless the process has ended by then. */
  end(waitMs: number, graceMs: number): void;
}

export interface Output {
  onLine(line: string): void;
  onErrorLine?(line: string): void;
  onDropped?(bytes: number): void;
}

/** How long to wait for the pipes to close after the exit, in case something out of reach holds them. */
const DRAIN_MS = 2000;
const ERROR_LINES = 5;

/** Starts a program that talks in lines, in a process group of its own. Nothing that it starts outlives it. */
export function startChild({ command, args, cwd, env }: Program, output: Output): Child {
  const family = randomUUID();
  const failed = (error: unknown): Exit => ({
    code: null,
    description: `could not be started (${describeError(error)}).`,
  });
  const stillborn = (exited: Promise<Exit>): Child => ({ exited, send() {}, closeInput() {}, end() {} });
  try {
    const child = spawn(command, args, { cwd, env: { ...env, [FAMILY_VARIABLE]: family }, detached: true });
    const refused = new Promise<Exit>((resolve) => child.on("error", (error) => resolve(failed(error))));
    return child.pid === undefined ? stillborn(refused) : supervise(child, child.pid, family, output);
  } catch (error) {
    return stillborn(Promise.resolve(failed(error)));
  }
}

function supervise(child: ChildProcessWithoutNullStreams, pid: number, family: string, output: Output): Child {
  const descendants = new Descendants(pid, family);
  const finishReading = collectOutput(child, output);
  const timers: NodeJS.Timeout[] = [];
  let running = true;
  const signal = (name: NodeJS.Signals): void => {
    descendants.survey();
    sendSignal(-pid, name);
  };
  // A write to a process that has gone fails, and its exit says why.
  child.stdin.on("error", () => {});
  child.once("exit", () => {
    running = false;
    timers.splice(0).forEach(clearTimeout);
    descendants.kill();
    sendSignal(-pid, "SIGKILL");
    timers.push(setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS));
  });
  return {
    exited: new Promise((resolve) => {
      child.once("close", (code, killedBy) => {
        timers.forEach(clearTimeout);
        const how = killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`;
        const errors = finishReading();
        resolve({ code, description: errors ? `${how}: ${errors}` : `${how}.` });
      });
    }),
    send: (message) => void (child.stdin.writable && child.stdin.write(`${JSON.stringify(message)}\n`)),
    closeInput: () => void child.stdin.end(),
    end(waitMs, graceMs) {
      if (!running || timers.length > 0) return;
      descendants.survey();
      timers.push(setTimeout(signal, waitMs, "SIGTERM"), setTimeout(signal, waitMs + graceMs, "SIGKILL"));
    },
  };
}

/** Returns the function that flushes both streams and gives the last lines of stderr. */
function collectOutput(child: ChildProcessWithoutNullStreams, output: Output): () => string {
  let errors: string[] = [];
  const stdout = new LineSplitter(output.onLine, output.onDropped);
  const stderr = new LineSplitter((line) => {
    errors = [...errors, line].slice(-ERROR_LINES);
    output.onErrorLine?.(line);
  });
  child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
  return () => {
    stdout.flush();
    stderr.flush();
    return errors.join("\n").trim();
  };
}
