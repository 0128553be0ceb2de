import type { Agent } from "../agent/api/driver.ts";
import { type ReadResult, type UsageReader, unreadable } from "../agent/api/usage.ts";
import type { ProcessContext } from "../config/context.ts";
import type { UsageConfig } from "../config/stored-settings.ts";
import { pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { Secrets } from "../system/secrets.ts";
import { describeError } from "../system/user-error.ts";
import { oneLine, truncate } from "../text/plain-text.ts";
import { parseCommandUsage } from "./parse-usage.ts";

const TIMEOUT_MS = 60_000;

/** Reads with `usage.command` if it is set, and else asks the agent. */
export function usageReader(
  agent: Agent,
  { command }: UsageConfig,
  context: Pick<ProcessContext, "env" | "now">,
): UsageReader {
  return async (signal) => {
    const reading = command ? readFromCommand(command, context, signal) : agent.readUsage(signal);
    const result = await reading.catch((error) => unreadable(describeError(error)));
    if (result.kind === "read") return result;
    const secrets = new Secrets();
    secrets.add(...agent.listSecrets());
    return { ...result, message: truncate(oneLine(secrets.redact(result.message)), 300) };
  };
}

async function readFromCommand(
  command: string,
  { env, now }: Pick<ProcessContext, "env" | "now">,
  signal: AbortSignal,
): Promise<ReadResult> {
  // It is the owner's own command, so it gets their whole environment.
  const program = { command: "/bin/sh", args: ["-c", command], cwd: env.HOME || "/", env: pickVariables(env) };
  const { code, stdout, description } = await runProgram(program, { timeoutMs: TIMEOUT_MS, signal, maxBytes: 100_000 });
  return code === 0 ? parseCommandUsage(stdout, now()) : unreadable(`usage.command ${description}`);
}
