import { readTextFile } from "../system/files.ts";
import { type Environment, findProgram, pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import type { Secrets } from "../system/secrets.ts";
import { UserError } from "../system/user-error.ts";
import { webUrlOf } from "./web-url.ts";

/** `gh` waits for ever on a locked keyring. */
const GH_TIMEOUT_MS = 10_000;

interface Token {
  /** Where it came from, for messages. */
  source: string;
  read(): string;
}

/**
 * From the file, else GH_TOKEN, GITHUB_TOKEN or `gh auth token`. Every value read is added to `secrets`.
 * Messages name `envSource` in place of the variable, for when ralph itself has set that.
 */
export async function findToken(
  file: string | null,
  apiUrl: string,
  env: Environment,
  secrets: Secrets,
  envSource?: string,
): Promise<Token> {
  const variable = ["GH_TOKEN", "GITHUB_TOKEN"].find((name) => env[name]?.trim());
  const source = file ?? envSource ?? variable ?? "gh auth token";
  const fixed = file ? "" : variable ? (env[variable] ?? "") : await askGh(apiUrl, env);
  const read = (): string => {
    const token = (file ? readTextFile(file, "token file", 10_000) : fixed).trim();
    if (!/^[\x21-\x7e]+$/.test(token)) {
      throw new UserError(`The GitHub token from ${source} is ${token ? "not a single word" : "empty"}.`, {
        hint: `It should be the token and nothing else. Make one at ${webUrlOf(apiUrl)}/settings/tokens.`,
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
  const host = new URL(webUrlOf(apiUrl)).host;
  const program = { command: gh, args: ["auth", "token", "--hostname", host], cwd: "/", env: pickVariables(env) };
  const { kind, code, stdout } = await runProgram(program, { timeoutMs: GH_TIMEOUT_MS, keepsOrphans: true });
  if (code === 0) return stdout;
  const hung = "`gh auth token` did not answer, as happens when the keyring is locked";
  const cause = kind === "timeout" ? hung : `gh is not logged in to ${host}`;
  throw new UserError(`There is no GitHub token: ${cause}.`, { hint });
}

export function refusedToken({ source }: Pick<Token, "source">): UserError {
  return new UserError(`GitHub refused the token from ${source}: it is wrong, expired or revoked.`, {
    hint: `Make a new one with write access to contents, issues and pull requests, ${
      source.startsWith("/") ? "and put it in that file." : "or run: gh auth login"
    }`,
    exitCode: 1,
  });
}
