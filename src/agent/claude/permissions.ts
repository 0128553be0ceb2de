import type { AgentConfig } from "../../config/config.ts";
import { readTextFile } from "../../system/files.ts";
import { type Fields, fieldsOf, listOf } from "../../system/json-fields.ts";
import { packageFile } from "../../system/package-files.ts";
import type { Environment } from "../../system/program.ts";
import { UserError } from "../../system/user-error.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import { askClaude, withControlCall } from "./control-call.ts";
import { parsePermissions, RULE_HINT } from "./parse-permissions.ts";
import { parseRule } from "./parse-rule.ts";

export interface Permissions {
  file: string;
  isShipped: boolean;
  allow: string[];
  deny: string[];
  /** The whole file with the extra rules added, as Claude Code is given it. */
  settings: Fields;
}

/** The settings travel as one argument, and Linux takes 128 KB in one. */
const LARGEST_FILE = 100_000;

export function loadPermissions(agent: Pick<AgentConfig, "permissions" | "allow" | "deny">): Permissions {
  const file = agent.permissions ?? packageFile("settings/permissions.json");
  const written = parsePermissions(readTextFile(file, "permissions file", LARGEST_FILE), file);
  const section = fieldsOf(written.permissions);
  const rules = (list: "allow" | "deny"): string[] => [
    ...new Set([...listOf(section[list]).map(String), ...agent[list].map((rule) => checkRule(rule, list))]),
  ];
  const [allow, deny] = [rules("allow"), rules("deny")];
  const settings = { ...written, permissions: { ...section, allow, deny } };
  return { file, isShipped: !agent.permissions, allow, deny, settings };
}

/** In the sandbox, the shipped file also allows all of Bash and the scratch /tmp. Its deny rules still hold. */
export function permissionsFor(permissions: Permissions, isConfined: boolean): Permissions {
  if (!isConfined || !permissions.isShipped) return permissions;
  const allow = [...permissions.allow, "Bash"];
  const section = { ...fieldsOf(permissions.settings.permissions), allow, additionalDirectories: ["/tmp"] };
  return { ...permissions, allow, settings: { ...permissions.settings, permissions: section } };
}

interface Preflight {
  claude: string;
  permissions: Permissions;
  env: Environment;
  signal?: AbortSignal;
}

/** Asks Claude Code what it makes of the settings. Only it knows every key, and one wrong type drops them all. */
export async function confirmPermissions({ claude, permissions, env, signal }: Preflight): Promise<void> {
  // It needs neither a login nor the network, and the file's hooks must not run outside the sandbox.
  const variables = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const args = ["--bare", ...permissionArgs(permissions)];
  const reply = await withControlCall({ claude, env, variables, args }, (program) =>
    askClaude(program, { get_settings: {} }, signal),
  );
  const settings = reply.kind === "answered" ? reply.answers.get("get_settings") : null;
  if (!settings) {
    const cause = reply.kind === "failed" ? truncate(oneLine(reply.message), 400) : "Claude Code refused to say.";
    throw new UserError(`The permissions file ${permissions.file} could not be checked. ${cause}`, {
      hint: "Check that claude starts, and bring it up to date: claude update",
      exitCode: 1,
    });
  }
  const problem = findProblem(settings, permissions);
  if (!problem) return;
  throw new UserError(`Claude Code would not apply the permissions file ${permissions.file}: ${problem}`, {
    hint: "Correct or remove that setting.",
  });
}

function findProblem(settings: Fields, { allow, deny }: Permissions): string | null {
  const [error] = listOf(settings.errors).map(fieldsOf);
  if (error) return oneLine(`${error.path || "the file"}: ${error.message}`).replace(/\.?$/, ".");
  const effective = fieldsOf(fieldsOf(settings.effective).permissions);
  const dropped =
    deny.find((rule) => !listOf(effective.deny).includes(rule)) ??
    allow.find((rule) => !listOf(effective.allow).includes(rule));
  return dropped ? `it drops the rule ${JSON.stringify(dropped)}.` : null;
}

function checkRule(rule: string, list: string): string {
  if (parseRule(rule)) return rule;
  throw new UserError(`agent.${list} holds ${JSON.stringify(rule)}, which is not a rule.`, { hint: RULE_HINT });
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

/** Deny rules hold even when nothing else is checked. */
export function skippingArgs({ deny }: Permissions): string[] {
  return [...(deny.length > 0 ? ["--disallowedTools", ...deny] : []), "--dangerously-skip-permissions"];
}
