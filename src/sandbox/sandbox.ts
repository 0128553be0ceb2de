import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { SandboxConfig } from "../config/config.ts";
import { ProcessTree } from "../system/process-tree.ts";
import { type Environment, findProgram, type Program } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { UserError } from "../system/user-error.ts";
import { oneLine } from "../text/plain-text.ts";
import { isWithin, mountArguments, traceRoute } from "./mounts.ts";
import { isHarmless, realPath, type SandboxPolicy, SCRATCH, SYSTEM } from "./policy.ts";
import { CACHES, listCommandNeeds } from "./toolchains.ts";

export interface Sandbox {
  /** The program that runs `command` inside. */
  wrap(command: Command): Program;
  /** Ends whatever still runs inside. */
  close(): Promise<void>;
}

export interface Command {
  command: string;
  args: string[];
  /** Where it starts. It may write there. */
  cwd: string;
  /** On top of the policy's. */
  env?: Record<string, string>;
  /** Paths that this command alone gets. One that does not exist is skipped. */
  read?: string[];
  write?: string[];
}

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"],
  ...["--die-with-parent", "--new-session", "--dev", "/dev", "--proc", "/proc"],
];
const WAYS_OUT =
  'Install bubblewrap (Debian and Ubuntu: `sudo apt-get install bubblewrap`), or run without a sandbox by setting `sandbox: { mode: "off" }` in the config.';
const APPARMOR_FIX =
  "If it is installed, user namespaces may be restricted. On Ubuntu 24.04 and later, give /usr/bin/bwrap an AppArmor profile with `userns,` as docs/sandbox.md shows.";

/** The sandbox for one step, such as a session or a run of `verify`. With `mode: off` it only sets the environment. */
export function openSandbox(policy: SandboxPolicy): Sandbox {
  return { wrap: (command) => confine(policy, command), close: async () => killOrphans(policy) };
}

/** bubblewrap takes all that it holds down with it. Without it, what still runs is found by the policy's id. */
export function killOrphans({ mode, id }: SandboxPolicy): void {
  if (mode === "off" && id) new ProcessTree(`RALPH_WORKSPACE=${id}`).kill();
}

/** Throws unless bubblewrap really starts here, or is not wanted. */
export async function probeSandbox(config: SandboxConfig, env: Environment): Promise<void> {
  if (config.mode === "off") return;
  const bwrap = findProgram("bwrap", env.PATH);
  if (!bwrap) throw notInstalled();
  const mounts = mountArguments({ scratch: SCRATCH, read: SYSTEM, write: [], hide: [], caches: [] });
  const program = { command: bwrap, args: [...ISOLATION, ...mounts, "--", "/bin/sh", "-c", ":"], cwd: "/", env: {} };
  const { code, stderr, description } = await runProgram(program, { timeoutMs: 30_000 });
  if (code === 0) return;
  const cause = oneLine(stderr) || `it ${description}`;
  throw new UserError(`bubblewrap cannot start a sandbox here: ${cause}`, { hint: `${WAYS_OUT} ${APPARMOR_FIX}` });
}

function confine(policy: SandboxPolicy, request: Command): Program {
  const { args, cwd, read = [], write = [] } = request;
  const env: Program["env"] = { ...policy.env, ...request.env, ...(policy.id && { RALPH_WORKSPACE: policy.id }) };
  const named = request.command.includes("/") ? resolve(cwd, request.command) : request.command;
  const executable = findProgram(named, env.PATH);
  if (policy.mode === "off") return { command: executable ?? named, args, cwd, env };
  if (!policy.bwrap) throw notInstalled();
  const home = realPath(policy.home);
  const writable = [cwd, ...write, ...policy.write];
  const planted = leadsThroughWritable([...writable, policy.cacheDir]);
  const needs = executable && !planted(executable) ? listCommandNeeds(executable, env.PATH) : [];
  const visible = [...policy.installed, executable ?? [], needs.filter((path) => isHarmless(path, home, []))].flat();
  const mounts = mountArguments({
    scratch: [...SCRATCH, policy.home].filter((path) => path !== "/"),
    read: [...visible.filter((path) => !planted(path)), ...policy.read, ...read],
    write: writable,
    hide: policy.hide,
    caches: home === "/" ? [] : ensureCaches(policy.cacheDir, home),
  });
  const start = ["--chdir", cwd, "--", executable ?? named, ...args];
  // The variables go to bubblewrap itself and not in its arguments, which any user can list.
  return { command: policy.bwrap, args: [...ISOLATION, ...mounts, ...start], cwd, env };
}

/** Whether a path leads through a folder that the agent writes, where a link could point at anything. */
function leadsThroughWritable(writable: string[]): (path: string) => boolean {
  const folders = writable.map(realPath);
  return (path) => {
    const route = traceRoute(path);
    const stops = route ? [route.real, ...route.links.map(({ at }) => at)] : [];
    return stops.some((stop) => folders.some((folder) => isWithin(stop, folder)));
  };
}

/** Each is mounted by itself, so that the agent cannot swap one for a link. */
function ensureCaches(cacheDir: string, home: string): { source: string; at: string }[] {
  return CACHES.map(({ name, inHome }) => {
    mkdirSync(join(cacheDir, name), { recursive: true, mode: 0o700 });
    return { source: join(cacheDir, name), at: join(home, inHome) };
  });
}

function notInstalled(): UserError {
  return new UserError("The sandbox needs bubblewrap, and `bwrap` is not on PATH.", {
    hint: `${WAYS_OUT} ${APPARMOR_FIX}`,
  });
}
