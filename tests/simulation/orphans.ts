import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A `git push` outlives a kill of ralph. If it landed during the next run, that run would be blamed for it. */
export async function orphanedPushesEnded(dir: string): Promise<void> {
  while (readdirSync("/proc").some((pid) => isPushIn(dir, pid))) await sleep(20);
}

function isPushIn(dir: string, pid: string): boolean {
  try {
    const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, "utf8");
    return read("cmdline").includes("\0push\0--porcelain\0") && read("environ").includes(`${dir}/`);
  } catch {
    // It has ended, or is no process.
    return false;
  }
}
