import { existsSync, mkdirSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { execa } from "execa";
import type { SandboxConfig } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { CERTIFICATE_VARIABLES, PROXY_VARIABLES } from "../git/environment.ts";
import { type Environment, findProgram, type Program, pickVariables } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import { oneLine } from "../text/plain-text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isWithin, mountArguments, traceRoute } from "./mounts.ts";
import { CACHES, listCommandNeeds, listToolchains, pathEntries, TOOLCHAIN_VARIABLES } from "./toolchains.ts";

/** What every confined command of one repo gets. */
export interface Sandbox {
  mode: SandboxConfig["mode"];
  /** Null if it is not installed. */
  bwrap: string | null;
  home: string;
  cacheDir: string;
  env: Record<string, string>;
  read: string[];
  write: string[];
  hide: string[];
}

export interface Command {
  command: string;
  args: string[];
  env?: Record<string, string>;
  /** Paths that this command alone gets. One that does not exist is skipped. */
  read?: string[];
  write?: string[];
}

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"],
  ...["--die-with-parent", "--new-session", "--dev", "/dev", "--proc", "/proc"],
];
const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix", "/var/cache/fontconfig"],
  // Often links into /run or /var.
  ...["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs"],
  "/home/linuxbrew/.linuxbrew",
];
const SCRATCH = ["/tmp", "/var/tmp", "/run"];
/** Readable when ralph runs as root. */
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];
const PERSONAL = ["USER", "LOGNAME", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"];
const WAYS_OUT =
  'Install bubblewrap (Debian and Ubuntu: `sudo apt-get install bubblewrap`), or run without a sandbox by setting `sandbox: { mode: "off" }` in the config.';
const APPARMOR_FIX =
  "If it is installed, user namespaces may be restricted. On Ubuntu 24.04 and later, give /usr/bin/bwrap an AppArmor profile with `userns,` as docs/sandbox.md shows.";

/** `hide` takes further files and folders that must stay unseen, such as token files and the config file in use. */
export function describeSandbox(options: {
  config: SandboxConfig;
  env: Environment;
  paths: Paths;
  cacheDir: string;
  hide?: string[];
}): Sandbox {
  const { config, env, paths, cacheDir } = options;
  const home = realPath(paths.home);
  const ghConfig = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, ".config"), "gh");
  const hide = [paths.state, dirname(paths.configFile), ghConfig, ...SYSTEM_SECRETS, ...(options.hide ?? [])]
    .map(realPath)
    .filter((path) => path !== home && !SCRATCH.includes(path) && !SYSTEM.includes(path));
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => env[name]?.split(delimiter) ?? []);
  const found = [...listToolchains(env, paths.home), ...certificates].filter((path) => isHarmless(path, home, hide));
  return {
    mode: config.mode,
    bwrap: findProgram("bwrap", pathEntries(env).join(delimiter)),
    home: paths.home,
    cacheDir,
    env: {
      ...pickVariables(env, [...PERSONAL, ...PROXY_VARIABLES, ...CERTIFICATE_VARIABLES, ...TOOLCHAIN_VARIABLES]),
      ...(config.mode === "off" ? unconfinedVariables(env, paths.home, cacheDir) : {}),
      PATH: pathEntries(env).join(delimiter),
      HOME: paths.home,
      SHELL: findProgram("bash", pathEntries(env).join(delimiter)) ?? "/bin/sh",
      TERM: "dumb",
    },
    read: [...new Set([...SYSTEM.filter(existsSync), ...found, ...config.read])],
    write: config.write,
    hide,
  };
}

/**
 * pnpm wants its store on the checkout's own mount, and unless told otherwise puts it inside the checkout.
 * Older versions read only npm's spelling, which npm itself warns about, so other checkouts do not get it.
 */
function pnpmVariables({ mode, cacheDir, home }: Sandbox, tree: string): Record<string, string> {
  const store = join(mode === "off" ? join(cacheDir, "xdg") : join(home, ".cache"), "pnpm-store");
  const usesPnpm = ["pnpm-lock.yaml", "pnpm-workspace.yaml"].some((name) => existsSync(join(tree, name)));
  return { pnpm_config_store_dir: store, ...(usesPnpm && { npm_config_store_dir: store }) };
}

/** Throws unless bubblewrap really starts here, or is not wanted. */
export async function probeSandbox(config: SandboxConfig, env: Environment): Promise<void> {
  if (config.mode === "off") return;
  const bwrap = findProgram("bwrap", env.PATH);
  if (!bwrap) throw notInstalled();
  const mounts = mountArguments({ scratch: SCRATCH, read: SYSTEM, write: [], hide: [], caches: [] });
  const options = { env: {}, extendEnv: false, reject: false, stdin: "ignore", cwd: "/", timeout: 30_000 } as const;
  const result = await execa(bwrap, [...ISOLATION, ...mounts, "--", "/bin/sh", "-c", ":"], options);
  if (!result.failed) return;
  const cause = oneLine(result.stderr ?? "") || `it ended with ${result.exitCode ?? result.signal ?? result.code}`;
  throw new UserError(`bubblewrap cannot start a sandbox here: ${cause}`, { hint: `${WAYS_OUT} ${APPARMOR_FIX}` });
}

/** The one way into a workspace: for setup, the agent, verify, and ralph's own git commands. */
export function confine(workspace: Workspace, { command, args, env, read = [], write = [] }: Command): Program {
  const { sandbox, tree, repository, gitConfig, mirror } = workspace;
  return confineIn(sandbox, tree, {
    command,
    args,
    env: {
      ...sandbox.env,
      ...pnpmVariables(sandbox, tree),
      GIT_CONFIG_SYSTEM: gitConfig,
      GIT_TERMINAL_PROMPT: "0",
      GIT_EDITOR: "true",
      MISE_TRUSTED_CONFIG_PATHS: tree,
      ...env,
      RALPH_WORKSPACE: workspace.id,
    },
    read: [join(mirror.dir, "objects"), gitConfig, ...read],
    write: [repository, ...write],
  });
}

/** Confines a command to any folder, which it may write. Its environment is `env` if given, else the sandbox's. */
export function confineIn(sandbox: Sandbox, folder: string, request: Command): Program {
  const { args, env = sandbox.env, read = [], write = [] } = request;
  const named = request.command.includes("/") ? resolve(folder, request.command) : request.command;
  const executable = findProgram(named, env.PATH);
  if (sandbox.mode === "off") return { command: executable ?? named, args, cwd: folder, env };
  if (!sandbox.bwrap) throw notInstalled();

  const home = realPath(sandbox.home);
  const writable = [folder, ...write, ...sandbox.write];
  const planted = plantedIn([...writable, sandbox.cacheDir]);
  const needs = executable && !planted(executable) ? listCommandNeeds(executable, env.PATH) : [];
  const visible = [...sandbox.read, executable ?? [], needs.filter((path) => isHarmless(path, home, []))].flat();
  const mounts = mountArguments({
    scratch: [...SCRATCH, sandbox.home].filter((path) => path !== "/"),
    read: [...visible.filter((path) => !planted(path)), ...read],
    write: writable,
    hide: sandbox.hide,
    caches: home === "/" ? [] : ensureCaches(sandbox.cacheDir, home),
  });
  const start = ["--chdir", folder, "--", executable ?? named, ...args];
  // The variables go to bubblewrap itself and not in its arguments, which any user can list.
  return { command: sandbox.bwrap, args: [...ISOLATION, ...mounts, ...start], cwd: folder, env };
}

/** Whether a path leads through a folder that the agent writes, where a link could point at anything. */
function plantedIn(writable: string[]): (path: string) => boolean {
  const folders = writable.map(realPath);
  return (path) => {
    const route = traceRoute(path);
    const stops = route ? [route.real, ...route.links.map(({ at }) => at)] : [];
    return stops.some((stop) => folders.some((folder) => isWithin(stop, folder)));
  };
}

/** Whether a path that ralph found by itself, such as a PATH entry, can be shown without showing too much. */
function isHarmless(path: string, home: string, hide: string[]): boolean {
  const real = isAbsolute(path) ? traceRoute(path)?.real : undefined;
  if (real === undefined || isWithin(real, "/proc") || isWithin(real, "/dev")) return false;
  const tooWide = [home, ...SCRATCH, ...[".config", ".cache", ".local/share"].map((name) => join(home, name))];
  const inHidden = hide.some((hidden) => isWithin(real, hidden) && !isWithin(home, hidden));
  return !inHidden && !tooWide.some((folder) => isWithin(folder, real));
}

/** Each is mounted by itself, so that the agent cannot swap one for a link. */
function ensureCaches(cacheDir: string, home: string): { source: string; at: string }[] {
  return CACHES.map(({ name, inHome }) => {
    mkdirSync(join(cacheDir, name), { recursive: true, mode: 0o700 });
    return { source: join(cacheDir, name), at: join(home, inHome) };
  });
}

/** With the real HOME in sight, git and gh must be steered away from the owner's credentials. */
function unconfinedVariables(env: Environment, home: string, cacheDir: string): Record<string, string> {
  const browsers = join(home, ".cache/ms-playwright");
  return {
    ...Object.fromEntries(CACHES.flatMap(({ name, variable }) => (variable ? [[variable, join(cacheDir, name)]] : []))),
    ...(existsSync(browsers) ? { PLAYWRIGHT_BROWSERS_PATH: browsers } : {}),
    ...pickVariables(env, ["TMPDIR", "CARGO_HOME", "PLAYWRIGHT_BROWSERS_PATH"]),
    npm_config_logs_max: "0",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_SSH_COMMAND: "false",
    GH_CONFIG_DIR: join(cacheDir, "no-gh-login"),
  };
}

function realPath(path: string): string {
  return traceRoute(resolve(path))?.real ?? resolve(path);
}

function notInstalled(): UserError {
  return new UserError("The sandbox needs bubblewrap, and `bwrap` is not on PATH.", {
    hint: `${WAYS_OUT} ${APPARMOR_FIX}`,
  });
}
