import { join } from "node:path";
import * as z from "zod";
import type { AgentConfig } from "../../config/config.ts";
import { canBeListed, hostOfUrl } from "../../config/hosts.ts";
import type { Command } from "../../sandbox/confine.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import { UserError } from "../../system/user-error.ts";
import type { Ability, AgentLogin, PersonalRequest, UnattendedRequest } from "../api/driver.ts";
import { withoutOuterInstructions } from "./outer-instructions.ts";
import { type Permissions, permissionArgs, permissionsFor, skippingArgs } from "./permissions.ts";
import { STREAM_ARGS } from "./protocol.ts";

/** Claude Code, and all that it is started with under one set of `agent` settings. */
export interface ClaudeSetup {
  claude: string;
  config: AgentConfig;
  login: AgentLogin;
  permissions: Permissions;
  /** ralph's own environment. */
  env: Environment;
}

/** Nobody wakes an agent that waits for a background task, and a test suite may take an hour. */
const HEADLESS_VARIABLES: Readonly<Record<string, string>> = {
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  BASH_DEFAULT_TIMEOUT_MS: "1800000",
  BASH_MAX_TIMEOUT_MS: "3600000",
  DISABLE_AUTOUPDATER: "1",
};

const TOOLS: Record<Ability, string> = {
  shell: "Bash",
  read: "Read",
  edit: "Edit,Write",
  search: "Glob,Grep",
  delegate: "Skill,Task",
  web: "WebFetch,WebSearch",
};
/** What a confined loop still sees of the person's Claude Code folder. */
const PERSONAL_FILES = ["settings.json", "CLAUDE.md", "rules", "skills", "agents", "commands", "plugins"];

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

/** The model, and the renewal of a login. */
const OWN_URLS = ["https://api.anthropic.com", "https://platform.claude.com"];
const BASE_URL = /^ANTHROPIC_(\w+_)?BASE_URL$/;

/** Each of these beats the subscription login without a word. */
const BILLED_ELSEWHERE = /^(ANTHROPIC_(\w+_)?(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

export function unattendedCommand(
  { claude, config, login, permissions, env }: ClaudeSetup,
  request: Omit<UnattendedRequest, "wrap">,
): Omit<Command, "cwd"> {
  const { abilities, reportSchema, model, effort, budgetUsd, folders, checkout, isConfined } = request;
  // An MCP server may change things, so a read-only session gets none.
  const mcpConfig = abilities.includes("edit") ? config.mcp_config : null;
  const args = [
    ...STREAM_ARGS,
    ...permissionArgs(withoutOuterInstructions(permissionsFor(permissions, isConfined), checkout)),
    ...["--setting-sources", "project"],
    "--strict-mcp-config",
    // Sessions would pile up in ralph's own login folder, where the agents of other repos could read them.
    "--no-session-persistence",
    ...["--tools", abilities.map((ability) => TOOLS[ability]).join(",")],
    // Claude Code refuses a budget of zero.
    ...["--max-budget-usd", String(Math.max(0.01, Math.round(budgetUsd * 100) / 100))],
    // Its validator knows draft 7.
    ...["--json-schema", JSON.stringify(z.toJSONSchema(reportSchema, { target: "draft-7", io: "input" }))],
    ...(model ? ["--model", model] : []),
    ...(effort ? ["--effort", effort] : []),
    ...(mcpConfig ? ["--mcp-config", mcpConfig] : []),
    ...[...folders.read, ...folders.write].flatMap((folder) => ["--add-dir", folder]),
  ];
  const read = [...(mcpConfig ? [mcpConfig] : []), ...folders.read];
  return {
    command: claude,
    args,
    ...withNetwork(agentEnvironment({ host: env, agent: config, login }), request.isNetworkListed),
    read,
    write: [...login.write, ...folders.write],
  };
}

export function personalCommand(
  { claude, config, login, permissions, env }: ClaudeSetup,
  { model, budgetUsd, note, skipsPermissions, isConfined, isNetworkListed }: PersonalRequest,
  home: string,
): Omit<Command, "cwd"> {
  const args = [
    ...STREAM_ARGS,
    ...(skipsPermissions ? skippingArgs(permissions) : permissionArgs(permissionsFor(permissions, isConfined))),
    // A saved session would be the newest in the checkout, and the one that the person's `claude --continue` resumes.
    "--no-session-persistence",
    ...(model ? ["--model", model] : []),
    ...(budgetUsd === null ? [] : ["--max-budget-usd", Math.max(0.01, budgetUsd).toFixed(2)]),
    ...(note ? ["--append-system-prompt", note] : []),
  ];
  if (!isConfined) {
    // The person's own timeouts win. Background tasks stay off, since nothing would wake the agent.
    const own = { ...HEADLESS_VARIABLES, ...pickVariables(env), ...config.env };
    return { command: claude, args, env: { ...own, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" } };
  }
  // The person's API key stays, as it does without a sandbox.
  const variables = agentEnvironment({ host: env, agent: { ...config, billing: "api" }, login });
  const read = PERSONAL_FILES.map((name) => join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), name));
  // Claude Code lets root skip permissions only when it is told that it is confined.
  const confined = { ...variables, IS_SANDBOX: "1" };
  return { command: claude, args, ...withNetwork(confined, isNetworkListed), read, write: login.write };
}

/** The hosts that Claude Code needs with these variables, and the variables for a closed network. */
function withNetwork(env: Record<string, string>, isNetworkListed: boolean): Pick<Command, "env" | "hosts"> {
  if (!isNetworkListed) return { env };
  const baseUrls = Object.entries(env).flatMap(([name, value]) => (BASE_URL.test(name) ? value : []));
  const hosts = [...OWN_URLS, ...baseUrls].flatMap((url) => (URL.canParse(url) && hostOfUrl(new URL(url))) || []);
  if (hosts.some((host) => !canBeListed(host))) {
    throw new UserError(
      "Claude's base URL is on a port of this machine below 1024, which the sandbox cannot forward.",
      {
        hint: "Move it to a higher port, or set sandbox.network to open.",
      },
    );
  }
  // Its telemetry would be refused, and named to the owner as if the work had needed it.
  return { env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", ...env }, hosts };
}

/** The variables that concern Claude Code. PATH, HOME, the locale and proxies are the caller's to add. */
export function agentEnvironment(from: {
  host: Environment;
  agent: AgentConfig;
  login: AgentLogin;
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
