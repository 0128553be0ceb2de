import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { readTextFile } from "../process/files.ts";
import type { Environment } from "../process/program.ts";
import { UserError } from "../process/user-error.ts";
import { type Config, resolveConfig } from "./config.ts";
import { parseConfig } from "./parse-config.ts";
import { expandPath, pathsFor } from "./paths.ts";
import { parseRepoName, sameName } from "./repo-name.ts";
import type { RepoEntry } from "./schema.ts";

const MAX_CONFIG_BYTES = 1_000_000;

export interface ConfigSource {
  /** The value of --config. */
  file?: string | undefined;
  /** Repos named on the command line. They replace the file's list, and keep their settings from it. */
  repos?: readonly string[];
  env: Environment;
  cwd: string;
}

/** The file that was asked for must exist. Without one at the usual place, everything has its default. */
export function loadConfig({ file: named, repos = [], env, cwd }: ConfigSource): Config {
  const { home, configFile } = pathsFor(env);
  const chosen = named ?? (env.RALPH_CONFIG || undefined);
  const file = chosen === undefined ? (existsSync(configFile) ? configFile : null) : expandPath(chosen, home, cwd);
  const written = file ? parseConfig(readTextFile(file, "config file", MAX_CONFIG_BYTES), file) : {};
  return resolveConfig(repos.length > 0 ? { ...written, repos: selectRepos(repos, written.repos ?? []) } : written, {
    file,
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC",
    expand: (path) => expandPath(path, home, file ? dirname(file) : cwd),
  });
}

function selectRepos(named: readonly string[], listed: RepoEntry[]): RepoEntry[] {
  const names = named.map((text) => {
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
