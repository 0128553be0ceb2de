import type { Log } from "./log.ts";
import { type Environment, findProgram, pickVariables } from "./program.ts";
import { startProgram } from "./run-program.ts";

const ARGS = ["--what=sleep", "--mode=block", "--who=ralph", "--why=An agent is at work", "cat"];

/** Keeps the machine from sleeping during `work`, where it has systemd and allows that. */
export async function stayingAwake<T>(env: Environment, log: Log, work: () => Promise<T>): Promise<T> {
  const command = findProgram("systemd-inhibit", env.PATH);
  if (!command) return work();
  const program = { command, args: ARGS, cwd: "/", env: pickVariables(env, ["PATH", "DBUS_SYSTEM_BUS_ADDRESS"]) };
  // The hold lasts until `cat` finds its input closed, which also happens when ralph is killed.
  const inhibitor = startProgram(program, { input: "pipe", keepsOrphans: true });
  void inhibitor.ended.then(({ code }) => {
    if (code) log.debug("systemd-inhibit failed, so the machine may sleep during this job");
  });
  try {
    return await work();
  } finally {
    inhibitor.closeInput();
    inhibitor.stop(1000);
  }
}
