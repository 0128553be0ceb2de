import { readdirSync, readFileSync } from "node:fs";
import type { Environment } from "./program.ts";

// These read /proc, and so find nothing on macOS.

/** The ids of the other `ralph daemon` processes that use the same state folder as `env` does. */
export function listDaemons(env: Environment): number[] {
  const pids = process.platform === "linux" ? readdirSync("/proc").map(Number) : [];
  return pids.filter((pid) => {
    if (!pid || pid === process.pid || !isDaemon(pid)) return false;
    const variables = readWords(pid, "environ");
    const name = env.XDG_STATE_HOME ? "XDG_STATE_HOME" : "HOME";
    return variables.includes(`${name}=${env[name]}`);
  });
}

export function isDaemon(pid: number): boolean {
  const words = readWords(pid, "cmdline");
  return words.includes("daemon") && words.some((word) => /(^|\/)ralph(\.js)?$/.test(word));
}

function readWords(pid: number, file: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
  } catch {
    return [];
  }
}
