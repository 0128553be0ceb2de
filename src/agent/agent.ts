import type { AgentConfig, UsageConfig } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { loadPrompts, type Prompts } from "../job/briefing/prompts.ts";
import { readTextFile } from "../system/files.ts";
import type { Environment } from "../system/program.ts";
import type { Secrets } from "../system/secrets.ts";
import { UserError } from "../system/user-error.ts";
import { usageReader } from "../usage/sources.ts";
import type { UsageReader } from "./api/usage.ts";
import { locateClaude } from "./claude/locate.ts";
import { findLogin, type Login, loginSecrets } from "./claude/login.ts";
import { loadPermissions, type Permissions } from "./claude/permissions.ts";

/** Claude Code as one repo's settings have it. */
export interface Agent {
  config: AgentConfig;
  claude: string;
  permissions: Permissions;
  prompts: Prompts;
  login: Login;
  host: Environment;
  readUsage: UsageReader;
}

export interface AgentSources {
  usage: UsageConfig;
  paths: Paths;
  env: Environment;
  secrets: Secrets;
  now: () => number;
}

/** Reads and checks every file that the agent depends on. It starts no program. */
export function loadAgent(config: AgentConfig, { usage, paths, env, secrets, now }: AgentSources): Agent {
  const claude = locateClaude(config.command, env);
  const login = findLogin(env, paths);
  secrets.add(...loginSecrets(login, env), config.env.ANTHROPIC_API_KEY, config.env.CLAUDE_CODE_OAUTH_TOKEN);
  if (config.mcp_config) readTextFile(config.mcp_config, "MCP config", 1_000_000);
  if (config.billing === "api" && !env.ANTHROPIC_API_KEY && !config.env.ANTHROPIC_API_KEY) {
    throw new UserError("agent.billing is api, but ANTHROPIC_API_KEY is not set.", {
      hint: "Set it in the environment or under agent.env. Without it, the subscription would be used with no usage gate.",
    });
  }
  return {
    ...{ config, claude, login, host: env },
    permissions: loadPermissions(config),
    prompts: loadPrompts(config),
    readUsage: usageReader({ claude, agent: config, usage, env, login, now }),
  };
}
