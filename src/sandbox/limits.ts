// Limits on memory and on the number of processes, through a scope of the systemd user manager.

import { existsSync, readFileSync } from "node:fs";
import { type Environment, findProgram, type Program, pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { oneLine } from "../text/plain-text.ts";

export const LIMITS = ["memory", "tasks"] as const;
export type Limit = (typeof LIMITS)[number];

/** Processes and threads together. A browser or a JVM has a few hundred. */
export const MOST_TASKS = 4096;

/** `words` start a command in a scope of its own, given `env`. `memoryBytes` is the limit as the kernel has it. */
type Limiter =
  | { kind: "available"; words: string[]; env: Record<string, string>; memoryBytes: number | null }
  | { kind: "unavailable"; reason: string };

const FIND_GROUP =
  'while IFS= read -r line; do case $line in 0::*) group=/sys/fs/cgroup$(echo "$line" | cut -c4-);; esac; done </proc/self/cgroup';

/**
 * The kernel's counters go with the scope, so a shell stays behind to copy them. It outlives a TERM, and it makes the
 * command the first choice of the out-of-memory killer.
 */
const SUPERVISE = `report=$1; shift
unset XDG_RUNTIME_DIR INVOCATION_ID
${FIND_GROUP}
trap : TERM
(echo 500 >/proc/self/oom_score_adj; exec "$@")
code=$?
for file in memory pids; do
  while read -r line; do echo "$file $line"; done <"$group/$file.events"
done >"$report" 2>/dev/null
exit $code`;

const limiters = new Map<string, Promise<Limiter>>();

/** Tries a scope, and reads the limits back. A scope that works is remembered, and a failure is tried again. */
export async function findLimiter(memory: string, env: Environment): Promise<Limiter> {
  const key = JSON.stringify([memory, env.PATH, env.XDG_RUNTIME_DIR]);
  const finding = limiters.get(key) ?? probe(memory, env);
  limiters.set(key, finding);
  if ((await finding).kind === "unavailable") limiters.delete(key);
  return finding;
}

/** The program in a scope of its own. When it ends, `reportFile` is written for `readLimitsHit`. */
export function withLimits(program: Program, limiter: Limiter, reportFile: string): Program {
  if (limiter.kind === "unavailable") return program;
  const [command = "", ...words] = limiter.words;
  const args = [...words, "/bin/sh", "-c", SUPERVISE, "ralph-limits", reportFile, program.command, ...program.args];
  return { command, args, cwd: program.cwd, env: { ...program.env, ...limiter.env } };
}

export function readLimitsHit(reportFile: string): Limit[] {
  const report = existsSync(reportFile) ? readFileSync(reportFile, "utf8") : "";
  const counters = { memory: /^memory oom_kill [1-9]/m, tasks: /^pids max [1-9]/m };
  return LIMITS.filter((limit) => counters[limit].test(report));
}

async function probe(memory: string, own: Environment): Promise<Limiter> {
  const [systemdRun, setpriv] = ["systemd-run", "setpriv"].map((name) => findProgram(name, own.PATH));
  if (!systemdRun || !own.XDG_RUNTIME_DIR) return { kind: "unavailable", reason: "there is no systemd user manager" };
  if (!setpriv) return { kind: "unavailable", reason: "`setpriv`, a part of util-linux, is not on PATH" };
  const env = pickVariables(own, ["XDG_RUNTIME_DIR"]);
  const run = (command: string, args: string[]): ReturnType<typeof runProgram> =>
    runProgram({ command, args, cwd: "/", env: { ...env, PATH: own.PATH ?? "" } }, { timeoutMs: 30_000 });
  // From version 254, systemd-run would replace each $NAME in the command. Older ones lack the flag.
  const literal = (await run(systemdRun, ["--help"])).stdout.includes("--expand-environment");
  const args = [
    // A scope is no part of ralph's service, so without this it would outlive a killed ralph.
    ...["--pdeathsig", "KILL", systemdRun],
    ...["--user", "--scope", "--quiet", "--collect", "--description=ralph: a step of a job"],
    ...(literal ? ["--expand-environment=no"] : []),
    ...listProperties(memory).map((property) => `--property=${property}`),
    "--",
  ];
  const readBack = `${FIND_GROUP}; cat "$group/pids.max" "$group/memory.max"`;
  const { stdout, stderr, description } = await run(setpriv, [...args, "/bin/sh", "-c", readBack]);
  const [tasks, bytes = ""] = stdout.split("\n");
  const memoryBytes = /^\d+$/.test(bytes) ? Number(bytes) : null;
  if (tasks === String(MOST_TASKS) && (memoryBytes !== null || memory === "off"))
    return { kind: "available", words: [setpriv, ...args], env, memoryBytes };
  return {
    kind: "unavailable",
    reason: `the systemd user manager did not apply them (${oneLine(stderr) || `it ${description}`})`,
  };
}

function listProperties(memory: string): string[] {
  return [
    ...(memory === "off" ? [] : [`MemoryMax=${memory}`, "MemorySwapMax=0"]),
    `TasksMax=${MOST_TASKS}`,
    // However many processes the step has, together they get less than any one other program of the owner's.
    "CPUWeight=50",
    // Otherwise one test that is killed for its memory would end the whole session.
    "OOMPolicy=continue",
  ];
}
