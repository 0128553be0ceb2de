import type { AgentConfig } from "../../config/config.ts";
import { readTextFile } from "../../system/files.ts";
import type { Environment } from "../../system/program.ts";
import { UserError } from "../../system/user-error.ts";
import type { Agent, AgentContext, Driver } from "../api/driver.ts";
import { explainDenials } from "./denials.ts";
import { type ClaudeSetup, personalCommand, unattendedCommand } from "./invocation.ts";
import { checkClaudeVersion, locateClaude, readClaudeVersion } from "./locate.ts";
import { findLogin, findPersonsLogin, loginSecrets, readLoginEnd, signIn, watchTokens } from "./login.ts";
import { confirmPermissions, loadPermissions, permissionsFor } from "./permissions.ts";
import { findProtectedFolder } from "./protected-paths.ts";
import { runSession } from "./session.ts";
import { parseTranscriptLine, readFinishedSession } from "./transcript.ts";
import { readExtraUsage, readUsage } from "./usage.ts";

export const claudeCode: Driver = {
  load,
  findLogin,
  readLoginEnd,
  signIn,
  readFinishedSession,
  parseTranscriptLine,
  findProtectedFolder,
};

function load(config: AgentConfig, { paths, env, secrets, now }: AgentContext, user: "ralph" | "person"): Agent {
  const claude = locateClaude(config.command, env);
  const login = user === "ralph" ? findLogin(env, paths) : findPersonsLogin(env, paths);
  const listSecrets = (): string[] => loginSecrets(login, env);
  secrets.add(...listSecrets(), config.env.ANTHROPIC_API_KEY, config.env.CLAUDE_CODE_OAUTH_TOKEN);
  if (user === "ralph") checkUnattendedSettings(config, env);
  const setup: ClaudeSetup = { claude, config, login, env, permissions: loadPermissions(config) };
  return {
    config,
    login,
    listSecrets,
    path: claude,
    permissions: setup.permissions,
    async readVersion(signal) {
      const version = await readClaudeVersion(claude, env, signal);
      checkClaudeVersion(version);
      return version;
    },
    checkPermissions: (signal) => confirmPermissions({ ...setup, signal }),
    async runUnattended(request) {
      const command = unattendedCommand(setup, request);
      const program = await request.wrap(command);
      // Claude Code may renew its tokens before the session, and during it.
      secrets.add(...listSecrets());
      const [allowApiKey, keptTokens] = [config.billing === "api", watchTokens(login, command.env)];
      const result = await runSession({ ...request, program, secrets, allowApiKey, keptTokens });
      secrets.add(...listSecrets());
      return result;
    },
    async runForPerson(request) {
      const command = personalCommand(setup, request, paths.home);
      const program = await request.wrap(command);
      const keptTokens = watchTokens(login, command.env);
      return runSession({ ...request, program, secrets, allowApiKey: true, allowBare: true, keptTokens });
    },
    explainDenials: (denials, { checkout, isConfined }) =>
      explainDenials(denials, permissionsFor(setup.permissions, isConfined), checkout),
    readUsage: (signal) => readUsage(setup, now, signal),
    readExtraUsage: (signal) => readExtraUsage(setup, signal),
  };
}

function checkUnattendedSettings(config: AgentConfig, env: Environment): void {
  if (config.mcp_config) readTextFile(config.mcp_config, "MCP config", 1_000_000);
  if (config.billing !== "api" || env.ANTHROPIC_API_KEY || config.env.ANTHROPIC_API_KEY) return;
  throw new UserError("agent.billing is api, but ANTHROPIC_API_KEY is not set.", {
    hint: "Set it in the environment or under agent.env. Without it, the subscription would be used with no usage gate.",
  });
}
