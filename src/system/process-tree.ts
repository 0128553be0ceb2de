import { readdirSync, readFileSync } from "node:fs";
import { execaSync } from "execa";

interface Process {
  pid: number;
  parent: number;
  /** Tells a process from a later one with the same pid. */
  started: string;
  isMarked: boolean;
}

/** Each round kills what was forked during the one before. */
const MOST_ROUNDS = 20;

/**
 * A program and all that it started, including orphans: processes that left its group or outlived their parent.
 * Those are known by `mark`, a NAME=value with a random value that they inherit in their environment.
 */
export class ProcessTree {
  readonly #mark: string;
  /** The start time of each member seen so far, by pid. */
  readonly #members = new Map<number, string>();

  constructor(mark: string) {
    this.#mark = mark;
  }

  /** Lists the members and remembers them, so that one which dropped the mark is still known after its parent died. */
  survey(runningRoot?: number): number[] {
    const all = listProcesses(this.#mark);
    const members = new Set(
      all.filter(({ pid, started, isMarked }) => isMarked || pid === runningRoot || this.#members.get(pid) === started),
    );
    for (const member of members) {
      this.#members.set(member.pid, member.started);
      for (const child of all.filter(({ parent }) => parent === member.pid)) members.add(child);
    }
    return [...members].map(({ pid }) => pid).filter((pid) => pid !== process.pid);
  }

  kill(): void {
    const killed = new Set<number>();
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const fresh = this.survey().filter((pid) => !killed.has(pid));
      if (fresh.length === 0) return;
      for (const pid of fresh) {
        killed.add(pid);
        sendSignal(pid, "SIGKILL");
      }
    }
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

function listProcesses(mark: string): Process[] {
  if (process.platform !== "linux") return listWithPs(mark);
  return readdirSync("/proc").flatMap((pid) => {
    const stat = /^\d+$/.test(pid) ? readProcFile(`${pid}/stat`) : "";
    // The name before these fields may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A kernel thread or a zombie has no memory, and so is nothing to end.
    if (!fields[19] || fields[20] === "0") return [];
    const isMarked = readProcFile(`${pid}/environ`).includes(mark);
    return { pid: Number(pid), parent: Number(fields[1]), started: fields[19], isMarked };
  });
}

/** Empty for a process that has ended, or that belongs to another user. */
function readProcFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** For macOS, where `-E` prints each environment after its command. */
function listWithPs(mark: string): Process[] {
  const options = { env: {}, extendEnv: false, reject: false, timeout: 10_000 };
  const { stdout = "" } = execaSync("/bin/ps", ["-xEww", "-o", "pid=,ppid=,lstart=,command="], options);
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(.{24})(.*)$/gm)].map(([, pid, parent, started = "", rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    started,
    isMarked: rest.includes(mark),
  }));
}
