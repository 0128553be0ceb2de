import * as z from "zod";
import type { Host } from "./hosts.ts";
import { sameName } from "./repo-name.ts";
import type { ConfigFile, Effort, RepoEntry } from "./schema.ts";
import { hoursSchema } from "./wall-clock.ts";

// Keys are spelled as in the file. Durations are milliseconds, and paths are absolute.

export interface AgentConfig {
  command: string;
  model: string | null;
  /** Those that a label may choose. */
  models: string[];
  effort: Effort | null;
  billing: "subscription" | "api";
  timeout: number;
  budget_usd: number;
  permissions: string | null;
  allow: string[];
  deny: string[];
  env: Record<string, string>;
  instructions: string | null;
  prompts: string | null;
  mcp_config: string | null;
}

export interface SandboxConfig {
  mode: "required" | "off";
  read: string[];
  write: string[];
  network: "open" | "listed";
  hosts: Host[];
  /** Such as "75%" or "4G", or "off". */
  memory: string;
}

type ReviewConfig = Required<NonNullable<ConfigFile["review"]>>;
export type LabelNames = Required<Omit<NonNullable<ConfigFile["labels"]>, "priority">>;

/** ralph puts this on an issue that it has split, which keeps that issue in the poll. */
export const PARENT_LABEL = "ralph:parent";

export interface RepoConfig {
  name: string;
  base: string | null;
  setup: string | null;
  setup_read: string[];
  setup_env: string[];
  not_secret: string[];
  start: string | null;
  verify: string | null;
  command_timeout: number;
  concurrency: number;
  /** From a path in the checkout to the file that is copied there. */
  copy: Record<string, string>;
  token_file: string | null;
  stack: number;
  /** `labels.priority`, which all repos share. */
  priorityLabels: string[];
  agent: AgentConfig;
  review: ReviewConfig;
  sandbox: SandboxConfig;
}

export interface Config {
  /** Null when there is no config file. */
  file: string | null;
  repos: RepoConfig[];
  /** What is doubtful about the file, without being a mistake. */
  warnings: string[];
  /** Repos of the file that the command line left out. */
  skippedRepos: string[];
  github: {
    api_url: string;
    token_file: string | null;
    git_protocol: "https" | "ssh";
    write_gap: number;
    sign_key: string | null;
  };
  schedule: ScheduleConfig;
  usage: UsageConfig;
  agent: AgentConfig;
  sandbox: SandboxConfig;
  review: ReviewConfig;
  concurrency: number;
  stack: number;
  trust: string[];
  labels: LabelNames;
  digest: { repo: string | null; title: string };
  notify: NotifyConfig;
}

/** What a config depends on besides its text. */
interface ConfigOrigin {
  file: string | null;
  timezone: string;
  expand(path: string): string;
}

const MINUTE = 60_000;

const AGENT: AgentConfig = {
  command: "claude",
  model: null,
  models: ["haiku", "sonnet", "opus"],
  effort: null,
  billing: "subscription",
  timeout: 90 * MINUTE,
  budget_usd: 25,
  permissions: null,
  allow: [],
  deny: [],
  env: {},
  instructions: null,
  prompts: null,
  mcp_config: null,
};

const SANDBOX: SandboxConfig = { mode: "required", read: [], write: [], network: "open", hosts: [], memory: "75%" };

export const DEFAULT_LABELS: LabelNames = {
  ready: "ready",
  backlog: "backlog",
  needs_decision: "needs-decision",
  needs_attention: "needs-attention",
};

/** For when there is no config file to read. */
export function defaultConfig(): Config {
  return resolveConfig({}, { file: null, timezone: "UTC", expand: (path) => path });
}

/** Fills in the defaults, and gives each repo its complete settings. */
export function resolveConfig(written: ConfigFile, { file, timezone, expand }: ConfigOrigin): Config {
  const { priority: priorityLabels = ["urgent", "P0", "priority:high"], ...labels } = written.labels ?? {};
  const shared = {
    stack: written.stack ?? 0,
    agent: mergeAgent(AGENT, written.agent, expand),
    sandbox: mergeSandbox(SANDBOX, written.sandbox, expand),
    review: {
      copilot_rounds: 2,
      ci_rounds: 2,
      conflict_rounds: 3,
      settle: 15 * MINUTE,
      max_open_prs: 25,
      old_tests: true,
      second_look: false,
      lessons: true,
      care_paths: [],
      labels: [],
      ...written.review,
    },
  };
  return {
    file,
    warnings: [],
    skippedRepos: [],
    repos: (written.repos ?? []).map((entry) => ({ ...resolveRepo(entry, shared, expand), priorityLabels })),
    github: {
      git_protocol: "https",
      write_gap: 1000,
      ...written.github,
      api_url: apiUrl(written.github?.api_url ?? "https://api.github.com"),
      token_file: written.github?.token_file ? expand(written.github.token_file) : null,
      sign_key: written.github?.sign_key ? expand(written.github.sign_key) : null,
    },
    schedule: {
      timezone,
      weekdays: { kind: "range", start: 18 * 60, end: 6 * 60 },
      weekends: { kind: "always" },
      feedback: "anytime",
      poll: 2 * MINUTE,
      daemon_poll: 10_000,
      ...written.schedule,
    },
    usage: {
      night_points: 10,
      weekend_points: null,
      feedback_points: 2,
      week_percent: 70,
      five_hour_percent: 80,
      night_usd: null,
      command: null,
      ...written.usage,
    },
    ...shared,
    concurrency: written.concurrency ?? 1,
    trust: written.trust ?? [],
    labels: { ...DEFAULT_LABELS, ...labels },
    digest: { repo: null, title: "Nightly log", ...written.digest },
    notify: {
      ntfy: null,
      webhook: null,
      command: null,
      desktop: false,
      quiet: { kind: "range", start: 22 * 60, end: 7 * 60 },
      ...written.notify,
    },
  };
}

type Expand = ConfigOrigin["expand"];

function resolveRepo(
  entry: RepoEntry,
  shared: Pick<Config, "stack" | "agent" | "sandbox" | "review">,
  expand: Expand,
): Omit<RepoConfig, "priorityLabels"> {
  return {
    name: entry.name,
    base: entry.base ?? null,
    setup: entry.setup ?? null,
    setup_read: (entry.setup_read ?? []).map(expand),
    setup_env: entry.setup_env ?? [],
    not_secret: entry.not_secret ?? [],
    start: entry.start ?? null,
    verify: entry.verify ?? null,
    command_timeout: entry.command_timeout ?? 30 * MINUTE,
    concurrency: entry.concurrency ?? 1,
    copy: Object.fromEntries(
      Object.entries(entry.copy ?? {}).map(([to, from]) => [to.replace(/^\.\//, ""), expand(from)]),
    ),
    token_file: entry.token_file ? expand(entry.token_file) : null,
    stack: entry.stack ?? shared.stack,
    agent: mergeAgent(shared.agent, entry.agent, expand),
    review: {
      ...shared.review,
      ...entry.review,
      // A repo's own patterns add to the shared ones.
      care_paths: [...shared.review.care_paths, ...(entry.review?.care_paths ?? [])],
    },
    sandbox: mergeSandbox(shared.sandbox, entry.sandbox, expand),
  };
}

/** Lists and variables add up, so that a repo's own deny rule cannot drop the shared ones. */
function mergeAgent(base: AgentConfig, own: ConfigFile["agent"], expand: Expand): AgentConfig {
  const merged = { ...base, ...own };
  return {
    ...merged,
    command: merged.command.includes("/") ? expand(merged.command) : merged.command,
    allow: [...base.allow, ...(own?.allow ?? [])],
    deny: [...base.deny, ...(own?.deny ?? [])],
    env: { ...base.env, ...own?.env },
    permissions: merged.permissions && expand(merged.permissions),
    instructions: merged.instructions && expand(merged.instructions),
    prompts: merged.prompts && expand(merged.prompts),
    mcp_config: merged.mcp_config && expand(merged.mcp_config),
  };
}

function mergeSandbox(base: SandboxConfig, own: ConfigFile["sandbox"], expand: Expand): SandboxConfig {
  return {
    ...base,
    ...own,
    hosts: [...base.hosts, ...(own?.hosts ?? [])],
    read: [...base.read, ...(own?.read ?? []).map(expand)],
    write: [...base.write, ...(own?.write ?? []).map(expand)],
  };
}

/** People give the address they browse; the API is beside it. */
function apiUrl(written: string): string {
  const url = new URL(written);
  const path = url.pathname
    .replace(/\/+$/, "")
    .replace(/^\/api(\/graphql)?$/, "/api/v3")
    .replace(/^\/graphql$/, "");
  const isLoopback = ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname);
  if (/^(www\.|api\.)?github\.com$/.test(url.hostname)) return "https://api.github.com";
  if (path || isLoopback || url.hostname.startsWith("api.")) return url.origin + path;
  return url.hostname.endsWith(".ghe.com") ? `${url.protocol}//api.${url.host}` : `${url.origin}/api/v3`;
}

type Lists<T> = { [Key in keyof T]: readonly { repo: string }[] };

/** A run on some of the repos says nothing new about the others, so each list keeps what it last had of those. */
export function keepSkippedRepos<T extends Lists<T>>(
  fresh: T,
  earlier: T | null,
  { skippedRepos }: Pick<Config, "skippedRepos">,
): T {
  const isSkipped = ({ repo }: { repo: string }): boolean => skippedRepos.some((name) => sameName(name, repo));
  const joined = { ...fresh };
  for (const key in fresh)
    Object.assign(joined, { [key]: [...fresh[key], ...(earlier?.[key].filter(isSkipped) ?? [])] });
  return joined;
}

export const resolvedScheduleSchema = z.object({
  timezone: z.string(),
  weekdays: hoursSchema,
  weekends: hoursSchema,
  feedback: z.enum(["anytime", "window"]),
  poll: z.number(),
  daemon_poll: z.number(),
});
export type ScheduleConfig = z.infer<typeof resolvedScheduleSchema>;

export const resolvedUsageSchema = z.object({
  night_points: z.number(),
  weekend_points: z.number().nullable(),
  feedback_points: z.number(),
  week_percent: z.number(),
  five_hour_percent: z.number(),
  night_usd: z.number().nullable(),
  command: z.string().nullable(),
});
export type UsageConfig = z.infer<typeof resolvedUsageSchema>;

export const resolvedNotifySchema = z.object({
  ntfy: z.string().nullable(),
  webhook: z.string().nullable(),
  command: z.string().nullable(),
  desktop: z.boolean(),
  quiet: hoursSchema,
});
export type NotifyConfig = z.infer<typeof resolvedNotifySchema>;

/** Each account has a gate of its own. There is one for each value of `agent.billing`. */
export type Account = AgentConfig["billing"];

/** The files that the config is or names, and that no sandbox may show. */
export function listSecretFiles({ file, github, repos }: Config): string[] {
  return [file, github.token_file, github.sign_key, ...repos.map((repo) => repo.token_file)].filter(
    (it) => it !== null,
  );
}
