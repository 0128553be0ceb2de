import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { SandboxConfig } from "../config/config.ts";
import type { Host } from "../config/hosts.ts";
import type { Paths } from "../config/paths.ts";
import { CERTIFICATE_VARIABLES } from "../git/environment.ts";
import { isWithin, realPath, traceRoute } from "../system/paths.ts";
import { type Environment, findProgram, PROXY_VARIABLES, pickVariables } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import type { Blocked } from "./step-report.ts";
import { CACHES, listNodeNeeds, listToolchains, pathEntries, TOOLCHAIN_VARIABLES } from "./toolchains.ts";

export interface NetworkPolicy {
  hosts: Host[];
  /** Holds the hosts that `setup` has reached on the base. Null where there is no `setup`, as in a loop. */
  learnedFile: string | null;
  /** A refused name is shown to the owner, and may be made of one of these. */
  secrets: Secrets;
}

/** What the commands in a sandbox get to see, change and reach. */
export interface SandboxPolicy {
  mode: SandboxConfig["mode"];
  /** Null if it is not installed. */
  bwrap: string | null;
  /** Marks all that runs in it, so that a later ralph can end what a killed one left. Null for no mark. */
  id: string | null;
  home: string;
  cacheDir: string;
  /** The folder that takes the writes to the caches, unless the step is trusted. Null lets every step write to them. */
  cacheLayer: string | null;
  /** Null if the machine's network is shared. */
  network: NetworkPolicy | null;
  /** Null for none. `env` is how the systemd user manager is found. */
  limits: { memory: string; env: Environment } | null;
  /** Called as each step ends. */
  onBlocked(blocked: Blocked): void;
  env: Record<string, string>;
  /** The system, toolchains and `sandbox.read`. Each is readable unless the way to it leads through a writable folder. */
  installed: string[];
  /** Readable in any case. */
  read: string[];
  write: string[];
  hide: string[];
}

export const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix", "/var/cache/fontconfig"],
  // Often links into /run or /var.
  ...["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs"],
  "/home/linuxbrew/.linuxbrew",
];
export const SCRATCH = ["/tmp", "/var/tmp", "/run"];
/** Readable when ralph runs as root. */
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];
const PERSONAL = ["USER", "LOGNAME", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"];

/** The policy that the config asks for. `hide` takes further files and folders that must stay unseen, such as token files and the config file in use. */
export function sandboxPolicy(options: {
  config: SandboxConfig;
  env: Environment;
  paths: Paths;
  cacheDir: string;
  hide?: string[];
  learnedFile?: string;
  secrets: Secrets;
  onBlocked?(blocked: Blocked): void;
}): SandboxPolicy {
  const { config, env, paths, cacheDir, secrets, learnedFile = null, onBlocked = () => {} } = options;
  const home = realPath(paths.home);
  const ghConfig = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, ".config"), "gh");
  const hide = [paths.state, dirname(paths.configFile), ghConfig, ...SYSTEM_SECRETS, ...(options.hide ?? [])]
    .map(realPath)
    .filter((path) => path !== home && !SCRATCH.includes(path) && !SYSTEM.includes(path));
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => env[name]?.split(delimiter) ?? []);
  const wanted = [
    ...listToolchains(env, paths.home),
    ...certificates,
    ...(isNetworkListed(config) ? listNodeNeeds() : []),
  ];
  const found = wanted.filter((path) => isHarmless(path, home, hide));
  return {
    mode: config.mode,
    bwrap: findProgram("bwrap", pathEntries(env).join(delimiter)),
    id: null,
    home: paths.home,
    cacheDir,
    cacheLayer: null,
    network: isNetworkListed(config) ? { hosts: config.hosts, learnedFile, secrets } : null,
    limits:
      config.mode === "off" ? null : { memory: config.memory, env: pickVariables(env, ["PATH", "XDG_RUNTIME_DIR"]) },
    onBlocked,
    env: {
      ...pickVariables(env, [...PERSONAL, ...PROXY_VARIABLES, ...CERTIFICATE_VARIABLES, ...TOOLCHAIN_VARIABLES]),
      ...(config.mode === "off" ? unconfinedVariables(env, paths.home, cacheDir) : {}),
      PATH: pathEntries(env).join(delimiter),
      HOME: paths.home,
      SHELL: findProgram("bash", pathEntries(env).join(delimiter)) ?? "/bin/sh",
      TERM: "dumb",
    },
    installed: [...new Set([...SYSTEM.filter(existsSync), ...found, ...config.read])],
    read: [],
    write: config.write,
    hide,
  };
}

/** Whether only listed hosts can be reached. Without a sandbox, `network` has no effect. */
export function isNetworkListed({ mode, network }: SandboxConfig): boolean {
  return mode === "required" && network === "listed";
}

/** The one that asks the most of bubblewrap. Undefined if none needs it. */
export function strictestOf(configs: readonly SandboxConfig[]): SandboxConfig | undefined {
  return configs.find(isNetworkListed) ?? configs.find(({ mode }) => mode === "required");
}

/** Whether a path that ralph found by itself, such as a PATH entry, can be shown without showing too much. */
export function isHarmless(path: string, home: string, hide: string[]): boolean {
  const real = isAbsolute(path) ? traceRoute(path)?.real : undefined;
  if (real === undefined || isWithin(real, "/proc") || isWithin(real, "/dev")) return false;
  const tooWide = [home, ...SCRATCH, ...[".config", ".cache", ".local/share"].map((name) => join(home, name))];
  const inHidden = hide.some((hidden) => isWithin(real, hidden) && !isWithin(home, hidden));
  return !inHidden && !tooWide.some((folder) => isWithin(folder, real));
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
