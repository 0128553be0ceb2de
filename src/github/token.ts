import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { readTextFile } from "../system/files.ts";
import { type Environment, findProgram } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import { UserError } from "../system/user-error.ts";

/** `gh` waits for ever on a locked keyring. */
const GH_TIMEOUT_MS = 10_000;

export interface Token {
  /** Where it came from, for messages. */
  source: string;
  read(): string;
}

/** From the file, else GH_TOKEN, GITHUB_TOKEN or `gh auth token`. Every value read is added to `secrets`. */
export async function findToken(
  file: string | null,
  apiUrl: string,
  env: Environment,
  secrets: Secrets,
): Promise<Token> {
  const variable = ["GH_TOKEN", "GITHUB_TOKEN"].find((name) => env[name]?.trim());
  const source = file ?? variable ?? "gh auth token";
  const fixed = file ? "" : variable ? (env[variable] ?? "") : await askGh(apiUrl, env);
  const read = (): string => {
    const token = (file ? readTextFile(file, "token file", 10_000) : fixed).trim();
    if (!/^[\x21-\x7e]+$/.test(token)) {
      throw new UserError(`The GitHub token from ${source} is ${token ? "not a single word" : "empty"}.`, {
        hint: "It should be the token and nothing else. Make one at https://github.com/settings/tokens.",
      });
    }
    secrets.add(token);
    return token;
  };
  read();
  return { source, read };
}

async function askGh(apiUrl: string, env: Environment): Promise<string> {
  const hint = "Set GH_TOKEN, or put a token in a file and name it in github.token_file, or run: gh auth login";
  const gh = findProgram("gh", env.PATH);
  if (!gh) throw new UserError("There is no GitHub token.", { hint });
  const host = new URL(apiUrl).host.replace(/^api\./, "");
  try {
    const options = { env, timeout: GH_TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    return (await promisify(execFile)(gh, ["auth", "token", "--hostname", host], options)).stdout;
  } catch (error) {
    const hung = (error as { killed?: boolean }).killed;
    const cause = hung
      ? "`gh auth token` did not answer, as happens when the keyring is locked"
      : `gh is not logged in to ${host}`;
    throw new UserError(`There is no GitHub token: ${cause}.`, { hint });
  }
}
