import { spawn } from "node:child_process";
import type { Log } from "./log.ts";
import { type Environment, findProgram, pickVariables } from "./program.ts";

const ARGS = ["--what=sleep", "--mode=block", "--who=ralph", "--why=An agent is at work", "cat"];

/** Keeps the machine from sleeping during `work`, where it has systemd and allows that. */
export async function stayingAwake<T>(env: Environment, log: Log, work: () => Promise<T>): Promise<T> {
  const command = findProgram("systemd-inhibit", env.PATH);
  if (!command) return work();
  // The hold lasts until `cat` finds its input closed, which also happens when ralph is killed.
  const child = spawn(command, ARGS, {
    env: pickVariables(env, ["PATH", "DBUS_SYSTEM_BUS_ADDRESS"]),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const note = (): void => log.debug("systemd-inhibit failed, so the machine may sleep during this job");
  child.on("error", note).on("exit", (code) => code && note());
  child.stdin.on("error", () => {});
  child.unref();
  try {
    return await work();
  } finally {
    child.stdin.destroy();
  }
}
