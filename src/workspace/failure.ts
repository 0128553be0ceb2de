// A failed run of one of the owner's commands, and the words for it.

import { renderBlockedCauses, renderBlockedFixes } from "../sandbox/render-blocked.ts";
import { UserError } from "../system/user-error.ts";
import { inlineCode } from "../text/escape.ts";
import { gistOf, renderSome } from "../text/plain-text.ts";
import type { CommandEnding } from "./run-command.ts";

export interface Failure extends CommandEnding {
  /** The config key of the command that failed. */
  key: "setup" | "start" | "verify";
  command: string;
  /** The names under `setup_env` that ralph's environment lacks, which may be why setup failed. */
  unset?: string[];
  /** The processes that `setup` left running, which a later command may have needed. */
  leftRunning?: string[];
  /** It seems to have found no server, with `network: listed`. A connection that bypasses the proxy is in no list of refusals. */
  hasNoConnection?: boolean;
}

/** For `setup` or `start`. */
export function setupError(failure: Failure): UserError {
  const { key, command, output, blocked } = failure;
  const gist = inlineCode(gistOf(output) || "no output", 250);
  const name = key === "start" ? "The `start` command" : "Setup";
  const fixes = renderBlockedFixes(blocked);
  return new UserError(`${name} ${inlineCode(command)} failed (${describeFailure(failure)}): ${gist}.`, {
    hint: `${fixes.join(" ") || `If that lasts, mend it, or correct \`${key}\` in the config.`} \`ralph doctor --deep\` runs it again.`,
  });
}

export function missingProgramError({ command, output }: Failure): UserError {
  return new UserError(`${inlineCode(command)} cannot be run: ${inlineCode(gistOf(output) || "no output", 250)}.`, {
    hint: "Install the program, or correct `verify` in the config. `ralph doctor --deep` runs it again.",
  });
}

/** Markdown that is safe to post, such as "exit code 1; NPM_TOKEN is not set". */
export function describeFailure(failure: Failure): string {
  const { key, kind, exitCode, unset = [] } = failure;
  const timedOut = key === "start" ? "timed out; it must return once its services run" : "timed out";
  const how = kind === "timeout" ? timedOut : `exit code ${exitCode ?? "unknown"}`;
  return [how, ...unset.map((name) => `${name} is not set`), ...listSandboxCauses(failure)].join("; ");
}

/** What the sandbox did that may have made the command fail, whatever the code. */
export function listSandboxCauses({ blocked, leftRunning = [], hasNoConnection }: Failure): string[] {
  const causes = [...renderBlockedCauses(blocked), ...(leftRunning.length > 0 ? [describeEnded(leftRunning)] : [])];
  const advice = "a connection failed, and a service must be in `start` or have its port in `sandbox.hosts`";
  return causes.length === 0 && hasNoConnection ? [advice] : causes;
}

export function describeEnded(names: readonly string[]): string {
  const listed = renderSome(names.map((name) => inlineCode(name)));
  return `what \`setup\` left running (${listed}) was ended with it, and a service belongs in \`start\``;
}
