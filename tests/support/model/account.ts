const HOUR = 3_600_000;

/** The subscription as the service sees it. Figures are percentages; tests change them at any time. */
export interface Usage {
  /** Null: the service reports no usage at all. */
  week: number | null;
  fiveHour: number | null;
  weekResetsAt: number;
  fiveHourResetsAt: number;
  opus: number | null;
  sonnet: number | null;
  /** Paid extra usage is switched on, and takes over once a window is at 100. */
  extraUsage: boolean;
  /** The status of /api/oauth/usage: 429 when throttled, 403 for a token that may not read it. */
  endpointStatus: number;
}

export function freshUsage(): Usage {
  const now = Math.floor(Date.now() / 1000) * 1000;
  return {
    week: 20,
    fiveHour: 10,
    weekResetsAt: now + 72 * HOUR,
    fiveHourResetsAt: now + 3 * HOUR,
    opus: null,
    sonnet: null,
    extraUsage: false,
    endpointStatus: 200,
  };
}

export const isExhausted = (usage: Usage) => Math.max(usage.week ?? 0, usage.fiveHour ?? 0) >= 100;

/** The headers on a reply: shares from 0 to 1, and epoch seconds. */
export function usageHeaders(
  usage: Usage,
  state: "allowed" | "extra-usage" | "credits" | "refused",
  resetsAt?: number,
) {
  if (usage.week === null && state === "allowed") return {};
  const seconds = (ms: number) => Math.floor(ms / 1000);
  const window = (name: string, percent: number | null, reset: number) =>
    percent === null ? {} : { [`${name}-utilization`]: percent / 100, [`${name}-reset`]: seconds(reset) };
  const weekly = (usage.week ?? 0) >= 100;
  const isPaid = state === "extra-usage" || state === "credits";
  const values = {
    status: state === "allowed" || state === "credits" ? "allowed" : "rejected",
    reset: seconds(resetsAt ?? (weekly ? usage.weekResetsAt : usage.fiveHourResetsAt)),
    "representative-claim": weekly ? "seven_day" : "five_hour",
    "overage-status": isPaid || (usage.extraUsage && state === "allowed") ? "allowed" : "rejected",
    ...(state === "credits" && { "overage-in-use": true }),
    ...window("5h", usage.fiveHour, usage.fiveHourResetsAt),
    ...window("7d", usage.week, usage.weekResetsAt),
  };
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
}

/** The body of /api/oauth/usage: percentages, and ISO times with microseconds. */
export function usageBody(usage: Usage) {
  const window = (utilization: number | null, reset: number) =>
    utilization === null ? null : { utilization, resets_at: new Date(reset).toISOString().replace("Z", "000+00:00") };
  return {
    five_hour: window(usage.fiveHour, usage.fiveHourResetsAt),
    seven_day: window(usage.week, usage.weekResetsAt),
    seven_day_opus: window(usage.opus, usage.weekResetsAt),
    seven_day_sonnet: window(usage.sonnet, usage.weekResetsAt),
    extra_usage: { is_enabled: usage.extraUsage, monthly_limit: null, used_credits: null, utilization: null },
  };
}
