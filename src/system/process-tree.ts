import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

interface Process {
  pid: number;
  parent: number;
  /** Tells a process from a later one with the same pid. */
  started: string;
}

/** Set to a random value for each process that ralph starts, and inherited by all that it starts in turn. */
export const FAMILY_VARIABLE = "RALPH_PROCESS_FAMILY";
/** Linux has 32,768 pids or more. */
const TOO_FEW_TO_WRAP = 2000;

/** The processes that descend from one child, including those that left its group or outlived their parent. */
export class Descendants {
  readonly #known = new Map<number, string>();
  readonly #mark: string;
  readonly #since: number;
  readonly #root: number;
  readonly #forksAtStart: number;

  constructor(root: number, family: string) {
    this.#mark = `${FAMILY_VARIABLE}=${family}`;
    const child = process.platform === "linux" ? readProcess(root) : listProcesses().find(({ pid }) => pid === root);
    if (child) this.#known.set(root, child.started);
    this.#since = Number(child?.started);
    this.#root = root;
    // ralph itself started long ago, after an unknown number of forks.
    this.#forksAtStart = root === process.pid ? Number.NaN : countForks();
  }

  /** Notes who is there now, while their parents still vouch for them. */
  survey(): number[] {
    const all = listProcesses(() => this.#lowestPid());
    const adopters = ancestorsOfThisProcess(all);
    const family = all.filter(
      (one) => this.#known.get(one.pid) === one.started || (adopters.has(one.parent) && this.#carriesMark(one)),
    );
    for (const member of family) {
      this.#known.set(member.pid, member.started);
      family.push(...all.filter((one) => one.parent === member.pid && !family.includes(one)));
    }
    return family.map(({ pid }) => pid);
  }

  /** Goes round again for those that were forked meanwhile. */
  kill(): void {
    const killed = new Set<number>();
    for (let round = 0; round < 10; round++) {
      const fresh = this.survey().filter((pid) => !killed.has(pid));
      if (fresh.length === 0) return;
      for (const pid of fresh) {
        killed.add(pid);
        sendSignal(pid, "SIGKILL");
      }
    }
  }

  /** Pids count up, so until they start again from the bottom, no descendant has a lower one than the child. */
  #lowestPid(): number {
    const newest = Number(readProcFile("loadavg").split(" ")[4]);
    return newest >= this.#root && countForks() - this.#forksAtStart < TOO_FEW_TO_WRAP ? this.#root : 0;
  }

  #carriesMark({ pid, started }: Process): boolean {
    return Number(started) >= this.#since && readProcFile(`${pid}/environ`).split("\0").includes(this.#mark);
  }
}

/** A negative pid means that process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** An orphan is adopted by init, or by a subreaper above us such as the systemd user manager. */
function ancestorsOfThisProcess(all: Process[]): Set<number> {
  const ancestors = new Set([1, process.pid]);
  for (const pid of ancestors) ancestors.add((all.find((one) => one.pid === pid) ?? readProcess(pid))?.parent ?? 1);
  return ancestors;
}

function listProcesses(lowestPid = (): number => 0): Process[] {
  try {
    if (process.platform !== "linux") return listWithPs();
    const pids = readdirSync("/proc").map(Number);
    // Asked after the listing, so that it holds for all that is listed.
    const lowest = lowestPid();
    return pids.flatMap((pid) => (pid >= lowest && readProcess(pid)) || []);
  } catch {
    // The process group is still ended.
    return [];
  }
}

/** Of the whole machine, since it booted. NaN where that is not known. */
function countForks(): number {
  return Number(/^processes (\d+)$/m.exec(readProcFile("stat"))?.[1]) || Number.NaN;
}

function readProcess(pid: number): Process | null {
  const stat = readProcFile(`${pid}/stat`);
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields[19] ? { pid, parent: Number(fields[1]), started: fields[19] } : null;
}

function readProcFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function listWithPs(): Process[] {
  const table = execFileSync("/bin/ps", ["-axo", "pid=,ppid=,lstart="], { encoding: "utf8", env: {}, timeout: 2000 });
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(.+)$/gm)].map(([, pid, parent, started = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    started,
  }));
}
