import { join } from "node:path";
import { explainDenials } from "../agent/claude/denials.ts";
import { permissionArgs } from "../agent/claude/invocation.ts";
import type { SessionEvent } from "../agent/claude/parse-events.ts";
import type { SessionResult } from "../agent/claude/parse-result.ts";
import type { Permissions } from "../agent/claude/permissions.ts";
import { STREAM_ARGS } from "../agent/claude/protocol.ts";
import { runSession } from "../agent/claude/session.ts";
import type { Secrets } from "../system/secrets.ts";
import { oneLine, truncate } from "../text/plain-text.ts";
import type { Emit } from "./core/events.ts";
import type { LoopOptions } from "./core/options.ts";
import type { Launcher } from "./launcher.ts";

export interface Pass {
  number: number;
  prompt: string;
  /** Added to the system prompt. */
  note: string;
  budgetUsd: number | null;
  signal: AbortSignal;
  onEvent(event: SessionEvent): void;
}

/** Runs one session, with a fresh context. */
export type Agent = (pass: Pass) => Promise<SessionResult>;

interface AgentSetup {
  options: Pick<LoopOptions, "model" | "skipPermissions" | "timeoutMs" | "gate">;
  launcher: Launcher;
  permissions: Permissions;
  secrets: Secrets;
  /** The folder for transcripts, or null for none. */
  logs: string | null;
  emit: Emit;
}

export function loopAgent({ options, launcher, permissions, secrets, logs, emit }: AgentSetup): Agent {
  const shared = [
    ...STREAM_ARGS,
    ...(options.skipPermissions ? skippingArgs(permissions) : permissionArgs(permissions)),
    ...["--model", options.model],
  ];
  return async ({ number, prompt, note, budgetUsd, signal, onEvent }) => {
    const program = launcher.agent([
      ...shared,
      // Claude Code refuses a budget of zero.
      ...(budgetUsd === null ? [] : ["--max-budget-usd", Math.max(0.01, budgetUsd).toFixed(2)]),
      ...(note ? ["--append-system-prompt", note] : []),
    ]);
    const transcript = logs && join(logs, `${number}.jsonl`);
    if (transcript) emit({ kind: "debug", text: `Running ${program.command}. Its output goes to ${transcript}` });
    const limits = { timeoutMs: options.timeoutMs, allowApiKey: true, allowExtraUsage: !options.gate };
    const result = await runSession({ ...limits, program, prompt, transcript, secrets, signal, onEvent });
    for (const { command, rule } of explainDenials(result.denials, permissions)) {
      const fix = rule ? ` To allow it, add "${rule}" to permissions.allow in .claude/settings.local.json.` : "";
      emit({ kind: "warning", text: `The agent was not allowed to run: ${truncate(oneLine(command), 120)}.${fix}` });
    }
    return result;
  };
}

/** Deny rules hold even when nothing else is checked. */
function skippingArgs({ deny }: Permissions): string[] {
  return [...(deny.length > 0 ? ["--disallowedTools", ...deny] : []), "--dangerously-skip-permissions"];
}
