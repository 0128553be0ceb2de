import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { readTextFile } from "../system/files.ts";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import { BAD_BYTE } from "../text/encoding.ts";
import { type Config, resolveConfig } from "./config.ts";
import { listBadBytes, parseConfig } from "./parse-config.ts";
import { expandPath, pathsFor } from "./paths.ts";
import { foreignHost, parseRepoName, sameName } from "./repo-name.ts";
import type { ConfigFile, RepoEntry } from "./schema.ts";
import { timezone } from "./values.ts";

const MAX_CONFIG_BYTES = 1_000_000;
/** Bad bytes where YAML needs a space: as indentation, after a list's dash or a key, and before a comment. */
const DAMAGED_SPACES =
  /^ ?\ufffd[ \ufffd]*|(?<=^[ \ufffd]*(?:-|(?:-[ \ufffd]+)?[\w-]+:))\ufffd+|\ufffd{1,40}(?=#[ \ufffd])/gm;

export interface ConfigSource {
  /** The value of --config. */
  file?: string | undefined;
  /** Repos named on the command line. They replace the file's list, and keep their settings from it. */
  repos?: readonly string[];
  env: Environment;
  cwd: string;
}

/** The file that was asked for must exist. Without one at the usual place, everything has its default. */
export function loadConfig(source: ConfigSource): Config {
  const file = locateConfig(source);
  const isAskedFor = source.file !== undefined || Boolean(source.env.RALPH_CONFIG);
  if (!isAskedFor && !existsSync(file)) return configFromText("", null, source);
  const text = readConfigFile(file);
  const config = configFromText(withPlainSpaces(text), file, source);
  const line = text.split("\n").findIndex((it) => it.match(DAMAGED_SPACES)) + 1;
  const warning = `${file}:${line} has a character that is not UTF-8, which was read as a space. Save the file as UTF-8.`;
  return line ? { ...config, warnings: [warning, ...config.warnings] } : config;
}

/** Where the config is, or would be. */
export function locateConfig({ file, env, cwd }: ConfigSource): string {
  const { home, configFile } = pathsFor(env);
  return expandPath(file ?? (env.RALPH_CONFIG || configFile), home, cwd);
}

export function readConfigFile(file: string): string {
  return readTextFile(file, "config file", MAX_CONFIG_BYTES);
}

/** Text copied from a web page has no-break spaces, which YAML does not take for spaces. Outside UTF-8 they are bad bytes. */
export function withPlainSpaces(text: string): string {
  return text.replaceAll("\u00a0", " ").replace(DAMAGED_SPACES, (found) => found.replaceAll(BAD_BYTE, " "));
}

export function configFromText(text: string, file: string | null, { repos = [], env, cwd }: ConfigSource): Config {
  const written = file ? parseConfig(text, file) : {};
  const { home } = pathsFor(env);
  const config = resolveConfig(repos.length > 0 ? { ...written, repos: selectRepos(repos, written) } : written, {
    file,
    timezone: machineZone(),
    expand: (path) => expandPath(path, home, file ? dirname(file) : cwd),
  });
  const listed = (written.repos ?? []).map(({ name }) => name);
  return {
    ...config,
    warnings: file ? listBadBytes(text, file) : [],
    skippedRepos: listed.filter((name) => !config.repos.some((repo) => repo.name === name)),
  };
}

/** With an empty or unknown TZ, Node reports no zone, or one that it then refuses. */
function machineZone(): string {
  const zone: string | undefined = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return timezone.safeParse(zone).data ?? "UTC";
}

function selectRepos(named: readonly string[], { repos: listed = [], github }: ConfigFile): RepoEntry[] {
  const names = named.map((text) => {
    const host = foreignHost(text, github?.api_url);
    if (host) {
      throw new UserError(`That repository is on ${host}, but ralph is set up for github.com.`, {
        hint: `For GitHub Enterprise, set github.api_url, or run: ralph init --api-url https://${host}`,
      });
    }
    const name = parseRepoName(text);
    if (name) return name;
    throw new UserError(`${JSON.stringify(text)} is not a repository.`, {
      hint: "Write it as owner/repo, such as acme/app, or give its URL.",
    });
  });
  return names
    .filter((name, index) => names.findIndex((other) => sameName(name, other)) === index)
    .map((name) => listed.find((entry) => sameName(entry.name, name)) ?? { name });
}
