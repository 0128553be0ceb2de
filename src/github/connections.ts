import * as z from "zod";
import type { ProcessContext } from "../config/context.ts";
import { sameName } from "../config/repo-name.ts";
import { GitHub, parseReply, repoParameters } from "./client.ts";
import { hasStatus } from "./errors.ts";
import { findToken } from "./token.ts";

interface Connection {
  github: GitHub;
  /** Where its token came from. */
  source: string;
}

/** The connection for a repo, by its name in the config. Any other repo gets that of a repo with the same owner. */
export type Connections = (repo: string) => Connection;

/** One connection for each token. Nothing is sent yet. Its requests end when `signal` aborts. `envSource` is for `findToken`. */
export async function connect(context: ProcessContext, envSource?: string): Promise<Connections> {
  const { config, env, secrets, log, now, signal } = context;
  const { api_url: apiUrl, write_gap: writeGapMs, token_file: shared } = config.github;
  const files = config.repos.map((repo) => repo.token_file ?? shared);
  const byFile = new Map<string | null, Connection>();
  // A token that is not used is a secret all the same.
  secrets.add(env.GH_TOKEN?.trim(), env.GITHUB_TOKEN?.trim());
  for (const file of new Set(files.length > 0 ? files : [shared])) {
    const { source, read } = await findToken(file, apiUrl, env, secrets, envSource);
    byFile.set(file, { source, github: new GitHub({ apiUrl, token: read, writeGapMs, env, signal, now, log }) });
  }
  const ownerOf = (name: string): string => name.split("/")[0] ?? "";
  return (name) => {
    const repo =
      config.repos.find((it) => sameName(it.name, name)) ??
      config.repos.find((it) => sameName(ownerOf(it.name), ownerOf(name)));
    return (byFile.get(repo?.token_file ?? shared) ?? [...byFile.values()][0]) as Connection;
  };
}

/** `author_association` describes a relationship and depends on who asks, so the permission itself is read. */
export async function canWrite(github: GitHub, repo: string, login: string): Promise<boolean> {
  try {
    const { data } = await github.rest.repos.getCollaboratorPermissionLevel({
      ...repoParameters(repo),
      username: login,
    });
    const { permission } = parseReply(z.object({ permission: z.string() }), data);
    return permission === "admin" || permission === "write";
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}
