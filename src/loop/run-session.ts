import { join } from "node:path";
import type { Agent } from "../agent/api/driver.ts";
import type { SessionEvent, SessionResult } from "../agent/api/session.ts";
import { bullets, paragraphs } from "../text/escape.ts";
import { oneLine, truncate } from "../text/plain-text.ts";
import type { Emit } from "./core/events.ts";
import type { LoopOptions } from "./core/options.ts";
import type { Launcher } from "./launcher.ts";

/** What changes from one iteration's session to the next. */
interface IterationRequest {
  number: number;
  prompt: string;
  /** Added to the system prompt. */
  note: string;
  budgetUsd: number | null;
  signal: AbortSignal;
  onEvent(event: SessionEvent): void;
}

/** Runs one session, with a fresh context. */
export type RunSession = (request: IterationRequest) => Promise<SessionResult>;

export function sessionRunner(setup: {
  options: LoopOptions;
  launcher: Launcher;
  agent: Agent;
  /** The folder for transcripts, or null for none. */
  logs: string | null;
  emit: Emit;
}): RunSession {
  const { options, launcher, agent, logs, emit } = setup;
  return async ({ number, ...request }) => {
    const transcript = logs && join(logs, `${number}.jsonl`);
    const { isConfined, isNetworkListed } = launcher;
    const result = await launcher.step((programs) =>
      agent.runForPerson({
        ...request,
        note: paragraphs(request.note, bullets(launcher.rules)),
        transcript,
        isConfined,
        isNetworkListed,
        model: options.model,
        timeoutMs: options.timeoutMs,
        skipsPermissions: options.skipPermissions,
        allowExtraUsage: !options.gate,
        async wrap(command) {
          const program = await programs.agent(command);
          if (transcript) emit({ kind: "debug", text: `Running ${program.command}. Its output goes to ${transcript}` });
          return program;
        },
      }),
    );
    const place = { isConfined, checkout: launcher.checkout.cwd };
    for (const { command, rule } of agent.explainDenials(result.denials, place)) {
      const fix = rule ? ` To allow it, add "${rule}" to permissions.allow in .claude/settings.local.json.` : "";
      emit({ kind: "warning", text: `The agent was not allowed to run: ${truncate(oneLine(command), 120)}.${fix}` });
    }
    return result;
  };
}
