import type { AgentConfig } from "../../config/config.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import type { Login } from "./login.ts";
import type { Permissions } from "./permissions.ts";
import { STREAM_ARGS } from "./protocol.ts";

export interface UnattendedOptions {
  permissions: Permissions;
  model: string | null;
  budgetUsd: number;
  schema: object;
  mcpConfig: string | null;
  addDirs?: string[];
}

/** Nobody wakes an agent that waits for a background task, and a test suite may take an hour. */
export const HEADLESS_VARIABLES: Readonly<Record<string, string>> = {
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  BASH_DEFAULT_TIMEOUT_MS: "1800000",
  BASH_MAX_TIMEOUT_MS: "3600000",
  DISABLE_AUTOUPDATER: "1",
};

const TOOLS = "Bash,Read,Edit,Write,Glob,Grep,Skill,Task,WebFetch,WebSearch";

const PASSED_ON = [
  "ANTHROPIC_BASE_URL",
  "API_TIMEOUT_MS",
  "CLAUDE_CODE_MAX_RETRIES",
  "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
  "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
  "DISABLE_TELEMETRY",
  "DISABLE_ERROR_REPORTING",
  "DO_NOT_TRACK",
];

/** Each of these beats the subscription login without a word. */
const BILLED_ELSEWHERE = /^(ANTHROPIC_(\w+_)?(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

/** The arguments for a session that nobody watches. It loads the repo's settings and none of the owner's. */
export function unattendedArgs(options: UnattendedOptions): string[] {
  const { permissions, model, budgetUsd, schema, mcpConfig, addDirs = [] } = options;
  return [
    ...STREAM_ARGS,
    ...permissionArgs(permissions),
    ...["--setting-sources", "project"],
    "--strict-mcp-config",
    // Sessions would pile up in ralph's own login folder, where the agents of other repos could read them.
    "--no-session-persistence",
    ...["--tools", TOOLS],
    // Claude Code refuses a budget of zero.
    ...["--max-budget-usd", String(Math.max(0.01, Math.round(budgetUsd * 100) / 100))],
    ...["--json-schema", JSON.stringify(schema)],
    ...(model ? ["--model", model] : []),
    ...(mcpConfig ? ["--mcp-config", mcpConfig] : []),
    ...addDirs.flatMap((folder) => ["--add-dir", folder]),
  ];
}

/** The deny rules are given twice: on the command line they hold even if the settings are dropped. */
export function permissionArgs({ settings, deny }: Permissions): string[] {
  return [
    ...(deny.length > 0 ? ["--disallowedTools", ...deny] : []),
    ...["--permission-mode", "acceptEdits"],
    ...["--permission-prompts", "none"],
    ...["--settings", JSON.stringify(settings)],
  ];
}

/** The variables that concern Claude Code. PATH, HOME, the locale and proxies are the caller's to add. */
export function agentEnvironment(from: {
  host: Environment;
  agent: AgentConfig;
  login: Login;
}): Record<string, string> {
  const { host, agent, login } = from;
  const variables = {
    ...HEADLESS_VARIABLES,
    ...pickVariables(host, [...PASSED_ON, "ANTHROPIC_API_KEY"]),
    ...login.variables,
    ...agent.env,
  };
  if (agent.billing === "api") return variables;
  return Object.fromEntries(Object.entries(variables).filter(([name]) => !BILLED_ELSEWHERE.test(name)));
}
