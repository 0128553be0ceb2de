import * as z from "zod";
import type { Agent } from "../agent/api/driver.ts";
import { type Reading, type ReadResult, type UsageReader, type UsageWindow, unreadable } from "../agent/api/usage.ts";
import type { UsageConfig } from "../config/config.ts";
import type { ProcessContext } from "../config/context.ts";
import { pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { Secrets } from "../system/secrets.ts";
import { describeError } from "../system/user-error.ts";
import { oneLine, truncate } from "../text/plain-text.ts";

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

const time = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();

// Strict, so that a misspelt key cannot switch a limit off.
const commandWindow = z.strictObject({ percent: z.number().min(0), resets_at: time });
const commandUsage = z.strictObject({
  week: commandWindow,
  five_hour: commandWindow.nullish(),
  models: z.record(z.string(), commandWindow).nullish(),
  extra_usage: z.boolean().nullish(),
});

/** What `usage.command` printed. */
export function parseCommandUsage(output: string, at: number): ReadResult {
  let json: unknown;
  try {
    json = JSON.parse(output.trim());
  } catch {
    return unreadable('usage.command did not print JSON such as {"week":{"percent":27}}.');
  }
  const { data, error } = commandUsage.safeParse(json);
  if (!data) {
    const problems = error.issues.slice(0, 3).map(({ path, message }) => [...path, ` ${message}`].join(":").trim());
    return unreadable(`usage.command printed JSON of the wrong shape (${problems.join("; ")}).`);
  }
  const reading: Reading = {
    at,
    source: "command",
    week: fromCommand(data.week),
    fiveHour: data.five_hour ? fromCommand(data.five_hour) : null,
    models: Object.entries(data.models ?? {}).map(([name, one]) => ({
      model: name.toLowerCase(),
      ...fromCommand(one),
    })),
    defaultModel: null,
    extraUsage: data.extra_usage ?? false,
  };
  return { kind: "read", reading };
}

function fromCommand({ percent, resets_at }: z.output<typeof commandWindow>): UsageWindow {
  return { percent, resetsAt: resets_at ?? null };
}
