import * as z from "zod";
import type { ModelWindow, Reading, ReadResult } from "../agent/api/usage.ts";
import { unreadable } from "../agent/api/usage.ts";
import type { UsageWindow } from "../agent/claude/parse-events.ts";

const time = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();

// Claude Code's `get_usage` answer: utilization from 0 to 100, and ISO times.
const claudeWindow = z.object({ utilization: z.number().min(0).nullable(), resets_at: time });
const claudeUsage = z.object({
  rate_limits: z.object({
    five_hour: claudeWindow.nullish(),
    seven_day: claudeWindow.nullish(),
    seven_day_opus: claudeWindow.nullish(),
    seven_day_sonnet: claudeWindow.nullish(),
    model_scoped: z.array(claudeWindow.extend({ display_name: z.string() })).nullish(),
    extra_usage: z.object({ is_enabled: z.boolean().nullish() }).nullish(),
  }),
});

// Strict, so that a misspelt key cannot switch a limit off.
const commandWindow = z.strictObject({ percent: z.number().min(0), resets_at: time });
const commandUsage = z.strictObject({
  week: commandWindow,
  five_hour: commandWindow.nullish(),
  models: z.record(z.string(), commandWindow).nullish(),
  extra_usage: z.boolean().nullish(),
});

/** Null if the answer has no weekly figure, which is how Claude Code says that it could not fetch one. */
export function parseClaudeUsage(answer: unknown, defaultModel: string | null, at: number): Reading | null {
  const limits = claudeUsage.safeParse(answer).data?.rate_limits;
  const week = fromClaude(limits?.seven_day);
  if (!limits || !week) return null;
  const fiveHour = fromClaude(limits.five_hour);
  const named = [
    { model: "opus", window: limits.seven_day_opus },
    { model: "sonnet", window: limits.seven_day_sonnet },
    ...(limits.model_scoped ?? []).map((window) => ({ model: window.display_name.toLowerCase(), window })),
  ];
  const models = new Map<string, ModelWindow>();
  for (const { model, window } of named) {
    const figures = fromClaude(window);
    if (figures) models.set(model, { model, ...figures });
  }
  const extraUsage = limits.extra_usage?.is_enabled === true && Math.max(week.percent, fiveHour?.percent ?? 0) >= 100;
  return { at, source: "claude", week, fiveHour, models: [...models.values()], defaultModel, extraUsage };
}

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

function fromClaude(window: z.output<typeof claudeWindow> | null | undefined): UsageWindow | null {
  if (!window || window.utilization === null) return null;
  return { percent: window.utilization, resetsAt: window.resets_at ?? null };
}

function fromCommand({ percent, resets_at }: z.output<typeof commandWindow>): UsageWindow {
  return { percent, resetsAt: resets_at ?? null };
}
