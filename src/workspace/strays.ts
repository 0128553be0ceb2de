import { readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";
import type { Workspace } from "./workspace.ts";

const MOST_ROUNDS = 20;

/**
 * Ends what was started in the workspace and still runs. bubblewrap does that by itself. Without it, a process that
 * left its group is known by the workspace's random id in its environment, and never by its name.
 */
export async function endStrays({ id, sandbox }: Pick<Workspace, "id" | "sandbox">): Promise<void> {
  if (sandbox.mode !== "off") return;
  const mark = `RALPH_WORKSPACE=${id}`;
  // Again until none is left, since one may fork while the list is read.
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const pids = process.platform === "linux" ? listFromProc(mark) : await listFromPs(mark);
    if (pids.length === 0) return;
    for (const pid of pids) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has already gone.
      }
    }
  }
}

function listFromProc(mark: string): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return pid > 0 && readFileSync(`/proc/${pid}/environ`).includes(mark);
      } catch {
        return false;
      }
    });
}

async function listFromPs(mark: string): Promise<number[]> {
  const options = { env: {}, extendEnv: false, reject: false, timeout: 10_000 };
  const { stdout = "" } = await execa("/bin/ps", ["-xEww", "-o", "pid=,command="], options);
  const pids = stdout.split("\n").flatMap((line) => (line.includes(mark) ? [Number.parseInt(line, 10)] : []));
  return pids.filter((pid) => pid > 0);
}
