import { resolve } from "node:path";
import type { SandboxConfig } from "../config/config.ts";
import type { Host } from "../config/hosts.ts";
import { isWithin, realPath, traceRoute } from "../system/paths.ts";
import { type Environment, findProgram, type Program } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { UserError } from "../system/user-error.ts";
import { oneLine } from "../text/plain-text.ts";
import { type CacheMount, mountArguments } from "./mounts.ts";
import { isHarmless, type SandboxPolicy, SCRATCH, SYSTEM } from "./policy.ts";
import { listCommandNeeds } from "./toolchains.ts";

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
  /** Hosts that this command alone may reach. */
  hosts?: Host[];
}

/** What a step adds around its command. */
interface Additions {
  /** A shell script that runs in place of the command, and gets the command as its arguments. */
  script?: string;
  caches?: CacheMount[];
}

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"],
  ...["--die-with-parent", "--new-session", "--dev", "/dev", "--proc", "/proc"],
];
const WAYS_OUT =
  'Install bubblewrap (Debian and Ubuntu: `sudo apt-get install bubblewrap`), or run without a sandbox by setting `sandbox: { mode: "off" }` in the config.';
const APPARMOR_FIX =
  "If it is installed, user namespaces may be restricted. On Ubuntu 24.04 and later, give /usr/bin/bwrap an AppArmor profile with `userns,` as docs/sandbox.md shows.";

/**
 * The program that runs a command under bubblewrap. With `mode: off` it only sets the environment. By itself this gives
 * no caches, no limits, and with `network: listed` no network at all, which suits ralph's own git commands.
 */
export function confine(policy: SandboxPolicy, request: Command, { script, caches = [] }: Additions = {}): Program {
  const { args, cwd, read = [], write = [] } = request;
  const env: Program["env"] = { ...policy.env, ...request.env, ...(policy.id && { RALPH_WORKSPACE: policy.id }) };
  const named = request.command.includes("/") ? resolve(cwd, request.command) : request.command;
  const executable = findProgram(named, env.PATH);
  const words = [...(script ? ["/bin/sh", "-c", script, "ralph"] : []), executable ?? named, ...args];
  if (policy.mode === "off") return { command: words[0] ?? named, args: words.slice(1), cwd, env };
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
    caches: home === "/" ? [] : caches,
  });
  const isolation = isolationFor(policy.network !== null);
  // The variables go to bubblewrap itself and not in its arguments, which any user can list.
  return { command: policy.bwrap, args: [...isolation, ...mounts, "--chdir", cwd, "--", ...words], cwd, env };
}

/** Throws unless bubblewrap really starts here, or is not wanted. */
export async function probeSandbox(config: Pick<SandboxConfig, "mode" | "network">, env: Environment): Promise<void> {
  if (config.mode === "off") return;
  const bwrap = findProgram("bwrap", env.PATH);
  if (!bwrap) throw notInstalled();
  const mounts = mountArguments({ scratch: SCRATCH, read: SYSTEM, write: [], hide: [], caches: [] });
  const args = [...isolationFor(config.network === "listed"), ...mounts, "--", "/bin/sh", "-c", ":"];
  const program = { command: bwrap, args, cwd: "/", env: {} };
  const { code, stderr, description } = await runProgram(program, { timeoutMs: 30_000 });
  if (code === 0) return;
  const cause = oneLine(stderr) || `it ${description}`;
  throw new UserError(`bubblewrap cannot start a sandbox here: ${cause}`, { hint: `${WAYS_OUT} ${APPARMOR_FIX}` });
}

function isolationFor(isNetworkListed: boolean): string[] {
  return isNetworkListed ? [...ISOLATION, "--unshare-net"] : ISOLATION;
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

function notInstalled(): UserError {
  return new UserError("The sandbox needs bubblewrap, and `bwrap` is not on PATH.", {
    hint: `${WAYS_OUT} ${APPARMOR_FIX}`,
  });
}
