import * as z from "zod";
import type { Reading, ReadResult, UsageWindow } from "../agent/api/usage.ts";
import { unreadable } from "../agent/api/usage.ts";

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
