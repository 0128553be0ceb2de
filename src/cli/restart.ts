// Node 20 cannot replace its own process. So the daemon that was started first stays, and runs each later version as its
// child. systemd, tmux or a shell go on seeing one process, and need no setting for it.

import { pickVariables } from "../system/program.ts";
import { startProgram } from "../system/run-program.ts";

// The parent may be of an earlier version than its child, so these two never change.
const PARENT_VARIABLE = "RALPH_DAEMON_PARENT";
const START_ME_AGAIN = 75;

/** The child exits within 30 s of a TERM. */
const GRACE_MS = 30_000;
const WATCH_MS = 1000;

const isChild: boolean = process.env[PARENT_VARIABLE] === String(process.ppid);

/** Has the same command line run by the code that is now installed. Returns the exit code for this process. */
export async function restart(signal: AbortSignal): Promise<number> {
  if (isChild) return START_ME_AGAIN;
  const env = { ...pickVariables(process.env), [PARENT_VARIABLE]: String(process.pid) };
  const args = [...process.execArgv, ...process.argv.slice(1)];
  while (!signal.aborted) {
    const program = { command: process.execPath, args, cwd: process.cwd(), env };
    const child = startProgram(program, { input: "terminal", keepsOrphans: true });
    const stop = (): void => child.stop(0, GRACE_MS);
    signal.addEventListener("abort", stop);
    const { code } = await child.ended;
    signal.removeEventListener("abort", stop);
    if (code !== START_ME_AGAIN && !signal.aborted) return code ?? 1;
  }
  return 130;
}

/** Whoever kills the parent means to end the daemon. */
export function stopWithParent(): void {
  const parent = process.ppid;
  if (isChild) setInterval(() => process.ppid === parent || process.kill(process.pid, "SIGTERM"), WATCH_MS).unref();
}
