import { agentDriver } from "../../agent/agent.ts";
import type { Config } from "../../config/config.ts";
import { pathsFor } from "../../config/paths.ts";
import { findToken } from "../../github/token.ts";
import { type Environment, findProgram, PROXY_VARIABLES } from "../../system/program.ts";
import type { Secrets } from "../../system/secrets.ts";
import { describeError } from "../../system/user-error.ts";
import { listCalledPrograms } from "../called-programs.ts";
import { type Check, fail, warn } from "../check.ts";
import { environmentFile } from "./unit-files.ts";

interface Environments {
  shell: Environment;
  service: Environment;
}

/** What works in the owner's shell and would not in a service. It sends nothing to GitHub or to Claude. */
export async function checkShellOnly(config: Config, both: Environments, secrets: Secrets): Promise<Check[]> {
  return [...(await checkToken(config, both.service, secrets)), ...checkVariables(config, both)];
}

async function checkToken({ github, repos }: Config, service: Environment, secrets: Secrets): Promise<Check[]> {
  if (github.token_file || repos.every((repo) => repo.token_file)) return [];
  const name = "Service's GitHub token";
  const fix = "Keep the token in a file: run `ralph init` again, or name a file in github.token_file.";
  try {
    const { source } = await findToken(null, github.api_url, service, secrets);
    if (!source.startsWith("gh ")) return [];
    return [warn(name, "it comes from gh, whose keyring may be locked after a reboot.", fix)];
  } catch (error) {
    const cause = error instanceof Error ? error.message : describeError(error);
    return [fail(name, `a service does not get your shell's GH_TOKEN or GITHUB_TOKEN. ${cause}`, fix)];
  }
}

function* checkVariables({ repos, github }: Config, { shell, service }: Environments): Generator<Check> {
  const paths = pathsFor(shell);
  const lost = (name: string): boolean => Boolean(shell[name]) && !service[name];
  const add = (name: string): string => `Add the line ${name}=… to ${environmentFile(paths)}, with mode 600.`;
  const detail = "it is set in your shell, and a service does not get it.";
  const needsKey = repos.some(({ agent }) => agent.billing === "api" && !agent.env.ANTHROPIC_API_KEY);
  const needed = [...repos.flatMap((repo) => repo.setup_env), ...(needsKey ? ["ANTHROPIC_API_KEY"] : [])];
  for (const name of new Set([...needed, ...PROXY_VARIABLES].filter(lost))) yield fail(name, detail, add(name));

  const token = "CLAUDE_CODE_OAUTH_TOKEN";
  const login = agentDriver.findLogin(service, paths);
  const needsLogin = repos.some(({ agent }) => agent.billing === "subscription" && !agent.env[token]);
  if (needsLogin && login.kind === "owner" && login.write.length === 0) {
    const cause = lost(token) ? `a service does not get your shell's ${token}, and ` : "";
    yield fail("Service's Claude login", `${cause}no login is stored.`, "Run: ralph login");
  }
  if (github.git_protocol === "ssh" && lost("SSH_AUTH_SOCK")) {
    const fix = "Use a key with no passphrase, or set github.git_protocol to https.";
    yield warn("SSH_AUTH_SOCK", "a service does not reach your shell's ssh agent.", fix);
  }
}

/** The programs that ralph or a repo's commands call by name, which the shell finds and the service does not. */
export function listLostPrograms({ repos }: Config, { shell, service }: Environments): string[] {
  const names = ["git", "bwrap", ...repos.map(({ agent }) => agent.command), ...repos.flatMap(listCalledPrograms)];
  return [...new Set(names)].filter(
    (name) => /^[\w.+-]+$/.test(name) && findProgram(name, shell.PATH) && !findProgram(name, service.PATH),
  );
}
