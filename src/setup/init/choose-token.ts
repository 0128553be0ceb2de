import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { findToken } from "../../github/token.ts";
import type { Environment } from "../../system/program.ts";
import type { Secrets } from "../../system/secrets.ts";
import type { Dialogue } from "./dialogue.ts";

export interface TokenChoice {
  /** The environment in which the token is found until it has been saved. */
  env: Environment;
  save: { file: string; token: string } | null;
}

/** Finds or asks for the token, and offers a file for it. Nothing is written, as GitHub has not yet accepted it. */
export async function chooseToken(
  dialogue: Dialogue,
  { github, repos }: Config,
  { paths, env, secrets }: { paths: Paths; env: Environment; secrets: Secrets },
): Promise<TokenChoice> {
  if (github.token_file || repos.every((repo) => repo.token_file)) return { env, save: null };
  const found = await findToken(null, github.api_url, env, secrets).catch((error: Error) => error);
  if (found instanceof Error) {
    const pasted = await dialogue.askSecret(`${found.message} Paste one that may write to the repos`);
    if (!pasted) throw found;
    secrets.add(pasted);
    return { env: { ...env, GH_TOKEN: pasted }, save: { file: freeFile(paths, pasted), token: pasted } };
  }
  const token = found.read();
  const file = freeFile(paths, token);
  dialogue.say(`Found a GitHub token: ${found.source}.`);
  const keep = await dialogue.confirm(
    `Keep it in ${file}? A service gets no variable from your shell, and a keyring is locked after a reboot.`,
    true,
  );
  return { env, save: keep ? { file, token } : null };
}

/** A file that holds another token may be in use by another config. */
function freeFile(paths: Paths, token: string): string {
  for (let serial = 1; ; serial++) {
    const file = join(dirname(paths.configFile), serial === 1 ? "token" : `token-${serial}`);
    if (!existsSync(file) || readFileSync(file, "utf8").trim() === token) return file;
  }
}
