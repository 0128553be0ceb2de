import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { type Paths, pathsFor } from "../../config/paths.ts";
import { CERTIFICATE_VARIABLES } from "../../git/environment.ts";
import { pathEntries, TOOLCHAIN_VARIABLES } from "../../sandbox/toolchains.ts";
import { packageFile } from "../../system/package-files.ts";
import { type Environment, PROXY_VARIABLES, pickVariables } from "../../system/program.ts";
import { UserError } from "../../system/user-error.ts";
import { parseEnvironmentFile, parseService, type Service } from "./parse-service.ts";
import { HEADER, renderUnits, UNITS, type UnitName, type Units } from "./render-units.ts";

/** What a unit takes from the shell besides PATH. None of it is a secret. */
const RECORDED = [
  ...["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "LANG", "TZ"],
  ...["CLAUDE_CONFIG_DIR", "GH_CONFIG_DIR", "GIT_CONFIG_GLOBAL", "GIT_SSH_COMMAND", "ANTHROPIC_BASE_URL"],
  ...["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK"],
  ...[...PROXY_VARIABLES, ...CERTIFICATE_VARIABLES, ...TOOLCHAIN_VARIABLES],
];
const HAS_PASSWORD = /^(\w+:\/\/)?[^/@\s]+@/;
const ZONES = "/usr/share/zoneinfo";

export function unitFolder({ configFile }: Paths): string {
  return join(configFile, "../../systemd/user");
}

export function environmentFile({ configFile }: Paths): string {
  return join(dirname(configFile), "env");
}

/** The units for this config, this Node and this shell. */
export function makeUnits(config: Config, env: Environment): Units {
  if (!config.file || config.repos.length === 0) {
    throw new UserError(config.file ? `${config.file} lists no repos.` : "There is no config file.", {
      hint: "Run: ralph init owner/repo",
    });
  }
  const shipped = UNITS.map((name) => [name, readFileSync(packageFile(`systemd/${name}`), "utf8")]);
  const recorded = Object.entries(pickVariables(env, RECORDED)).filter(([, value]) => !HAS_PASSWORD.test(value));
  const launch = {
    node: process.execPath,
    script: packageFile("bin/ralph.js"),
    configFile: config.file,
    variables: { PATH: lastingPath(env), ...Object.fromEntries(recorded) },
    environmentFile: environmentFile(pathsFor(env)),
  };
  return renderUnits(Object.fromEntries(shipped), launch, config.schedule, systemZone(config.schedule.timezone));
}

/** fnm gives each shell a link of its own, which does not outlast a reboot. */
function lastingPath(env: Environment): string {
  const lasting = (entry: string): string =>
    entry.includes("fnm_multishells") && existsSync(entry) ? realpathSync(entry) : entry;
  return [...new Set([...pathEntries(env).map(lasting), dirname(process.execPath)])].join(delimiter);
}

/** Node prefers old names such as Asia/Calcutta, which newer systems no longer install. */
function systemZone(zone: string): string | null {
  if (zone === "UTC" || existsSync(join(ZONES, zone))) return zone;
  const names = readIfThere(join(ZONES, "zone.tab"))?.match(/(?<=\t)[A-Z]\w+\/[\w/+-]+/g) ?? [];
  const isSame = (name: string): boolean => {
    try {
      return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone === zone;
    } catch {
      return false;
    }
  };
  return names.find(isSame) ?? null;
}

/** Null if there is no such file, or ralph did not write it. */
export function readInstalled(folder: string, name: UnitName): string | null {
  const text = readIfThere(join(folder, name));
  return text?.startsWith(HEADER) ? text : null;
}

/** An installed service, with what `systemctl edit` has added to it. */
export function readService(paths: Paths, name: UnitName): Service {
  const file = join(unitFolder(paths), name);
  const dropIns = existsSync(`${file}.d`) ? readdirSync(`${file}.d`).filter((it) => it.endsWith(".conf")) : [];
  const files = [file, ...dropIns.sort().map((it) => join(`${file}.d`, it))];
  return parseService(files.map((it) => readIfThere(it) ?? "").join("\n"), paths.home);
}

/** All that the service's process would get, in systemd's order. */
export function readServiceEnvironment(service: Service, manager: Environment): Environment {
  const fromFiles = service.environmentFiles.map((file) => parseEnvironmentFile(readIfThere(file) ?? ""));
  return Object.assign({}, manager, service.variables, ...fromFiles);
}

function readIfThere(file: string): string | null {
  return existsSync(file) ? readFileSync(file, "utf8") : null;
}
