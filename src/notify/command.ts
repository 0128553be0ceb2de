import { spawn } from "node:child_process";
import { once } from "node:events";
import { killGroup } from "../git/run-git.ts";
import { truncate } from "../markdown/plain-text.ts";
import type { Environment } from "../process/program.ts";
import type { Alert } from "./alert.ts";

/** The alert goes in variables and, as JSON, on stdin. None of its text is ever part of the shell's command. */
export async function runNotifyCommand(
  command: string,
  alert: Alert,
  env: Environment,
  signal: AbortSignal,
): Promise<void> {
  const child = spawn("/bin/sh", ["-c", command], {
    env: { ...env, RALPH_TITLE: alert.title, RALPH_BODY: truncate(alert.body, 20_000), RALPH_URL: alert.url ?? "" },
    stdio: ["pipe", "ignore", "pipe"],
    detached: true,
  });
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-200);
  });
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(alert)}\n`);
  try {
    const [code, killedBy] = await once(child, "exit", { signal });
    if (code !== 0) throw new Error(`it ended with ${killedBy ?? `exit code ${code}`}. ${complaint}`);
  } finally {
    if (signal.aborted) killGroup(child.pid);
    child.stderr.destroy();
  }
}
