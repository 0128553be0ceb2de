import { relative, resolve } from "node:path";
import { realPath } from "../../system/paths.ts";
import type { Denial, ExplainedDenial } from "../api/session.ts";
import { isAssignment, parseCommands, parseWrittenFiles, runsInBackground } from "./parse-commands.ts";
import { coversCommand, parseRule, type Rule } from "./parse-rule.ts";
import type { Permissions } from "./permissions.ts";
import { isProtectedFile } from "./protected-paths.ts";

/** What ralph does itself. The agent has no credential for it, whatever the deny list says. */
const RALPHS_OWN = /^(\S*\/)?(gh( |$)|git( -[cC] \S+| --\S+)* (push|send-pack)( |$))/;
/** A rule for one of these would allow every command. */
const RUNS_ANYTHING = /^(\S*\/)?(sudo|doas|su|source|\.|eval|exec|env|xargs|command|(ba|z|da)?sh)$/;
const LONGEST_COMMAND = 20_000;

const WRITING_TOOLS = ["Edit", "Write", "NotebookEdit"];

/** One entry for each file that was not written, then for each rule that is missing, and for each denied command that has no rule to offer. */
export function explainDenials(
  denials: Denial[],
  permissions: Pick<Permissions, "allow" | "deny">,
  checkout: string,
): ExplainedDenial[] {
  if (denials.length === 0) return [];
  const [allow, deny] = [parseRules(permissions.allow), parseRules(permissions.deny)];
  const explained = new Map<string, ExplainedDenial>();
  const files = new Set<string>();
  for (const { tool, input } of denials) {
    const command = tool === "Bash" ? input : `${tool} ${input}`.trim();
    const rules = tool === "Bash" ? commandRules(input, allow, deny) : toolRules({ tool, input }, deny);
    const unwritten = rules.length === 0 ? listUnwritten({ tool, input }, checkout, { allow, deny }) : [];
    for (const file of unwritten) files.add(file);
    if (unwritten.length > 0) continue;
    for (const rule of rules.length > 0 ? rules : [null]) {
      if (!explained.has(rule ?? command)) explained.set(rule ?? command, { command, rule });
    }
  }
  return [...[...files].map((file) => ({ command: `Write ${file}`, rule: null, file })), ...explained.values()];
}

/** The files in the checkout that a denied call would have written. */
function listUnwritten(
  { tool, input }: Denial,
  checkout: string,
  { allow, deny }: Record<"allow" | "deny", Rule[]>,
): string[] {
  const inCheckout = (path: string): string[] =>
    [checkout, realPath(checkout)]
      .map((folder) => relative(folder, resolve(folder, path)))
      .filter((inside) => inside && !/^(\.\.\/|~|\$)/.test(inside))
      .slice(0, 1);
  if (WRITING_TOOLS.includes(tool)) return inCheckout(input);
  const line = input.slice(0, LONGEST_COMMAND);
  if (tool !== "Bash" || parseCommands(line).some((words) => isForbidden(words, deny))) return [];
  const written = parseWrittenFiles(line).flatMap(inCheckout);
  if (written.some(isProtectedFile)) return written.filter(isProtectedFile);
  // Claude Code protects more files than ralph knows of. With the whole shell allowed, the only other cause is a `&`.
  const hasWholeShell = allow.some((rule) => rule.tool === "Bash" && rule.pattern === null);
  return hasWholeShell && !runsInBackground(line) ? written : [];
}

function commandRules(line: string, allow: Rule[], deny: Rule[]): string[] {
  const commands = parseCommands(line.slice(0, LONGEST_COMMAND));
  return commands.flatMap((words) => {
    const start = words.findIndex((word) => !isAssignment(word));
    if (start < 0) return [];
    const bare = words.slice(start);
    if (isForbidden(bare, deny) || allow.some((rule) => coversCommand(rule, words.join(" ")))) return [];
    const stem = stemOf(bare);
    if (!stem) return [];
    // Claude Code takes the variables before a command to be part of it.
    const rule = `Bash(${[...words.slice(0, start), stem].join(" ")}:*)`;
    return parseRule(rule) ? [rule] : [];
  });
}

function isForbidden(words: string[], deny: Rule[]): boolean {
  const command = words.map((word) => word.replace(/['"]/g, "")).join(" ");
  const spellings = [command, command.replace(/^\S*\//, "")];
  return RALPHS_OWN.test(command) || deny.some((rule) => spellings.some((text) => coversCommand(rule, text)));
}

/** The program and its subcommand or script, if it has one. */
function stemOf([name = "", next = ""]: string[]): string | null {
  if (!/^[\w./+@-]+$/.test(name)) return null;
  if (RUNS_ANYTHING.test(name)) return /sh$/.test(name) && /^[\w./][\w./-]*$/.test(next) ? `${name} ${next}` : null;
  return /^[a-z][a-z\d:_-]*$/.test(next) ? `${name} ${next}` : name;
}

/** Files outside the checkout get no rule: the sandbox hides them anyway. */
function toolRules({ tool, input }: Denial, deny: Rule[]): string[] {
  if (["Read", "Glob", "Grep", ...WRITING_TOOLS].includes(tool)) return [];
  const host = tool === "WebFetch" && URL.canParse(input) ? new URL(input).hostname : null;
  const rule = host ? `WebFetch(domain:${host})` : tool;
  const forbidden = deny.some(
    (denied) =>
      (denied.tool === tool || tool.startsWith(`${denied.tool.replace(/__\*$/, "")}__`)) &&
      (!host || denied.pattern === null || host.endsWith(denied.pattern.replace(/^domain:\*?/, ""))),
  );
  return forbidden || !parseRule(rule) ? [] : [rule];
}

function parseRules(rules: string[]): Rule[] {
  return rules.flatMap((rule) => parseRule(rule) ?? []);
}
