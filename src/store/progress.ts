// What a run leaves in the store for `ralph status`. The status bar loads this file, so it imports next to nothing.
import * as z from "zod";
import { loginEndSchema } from "../agent/api/login-end.ts";
import { resolvedScheduleSchema, resolvedUsageSchema } from "../config/config.ts";
import { holdSchema } from "../model/hold.ts";
import type { Stage } from "../model/job.ts";
import { type Store, StoredRecord } from "./records.ts";

const itemSchema = z.object({
  repo: z.string(),
  number: z.number(),
  title: z.string(),
  url: z.string(),
  kind: z.enum(["implement", "revise", "relabel", "split", "stack"]),
});
export type QueueItem = z.infer<typeof itemSchema>;

const activitySchema = itemSchema.extend({
  repoId: z.string(),
  issue: z.number(),
  since: z.number(),
  /** The agent's latest step, as plain text. */
  doing: z.string().nullable(),
});
export type Activity = z.infer<typeof activitySchema>;
export const runningActivities = new StoredRecord("progress:activities", "cache", z.array(activitySchema));

/** Before a pause and the gate are applied. */
export const lastPlan = new StoredRecord(
  "progress:plan",
  "cache",
  z.object({ queue: z.array(itemSchema), holds: z.array(holdSchema) }),
);

/** The last poll that reached GitHub, and the settings that it ran with. Small, whatever the size of the backlog. */
const pollSchema = z.object({
  at: z.number(),
  queued: z.number(),
  questions: z.number(),
  attention: z.number(),
  schedule: resolvedScheduleSchema,
  limits: resolvedUsageSchema,
  billing: z.enum(["subscription", "api"]),
  model: z.string().nullable(),
  /** Repos that run without the sandbox. */
  unconfined: z.array(z.string()),
});
export type LastPoll = z.infer<typeof pollSchema>;
export const lastPoll = new StoredRecord("progress:poll", "cache", pollSchema);

const runSchema = z.object({
  at: z.number(),
  /** Why it ended, as plain text. */
  detail: z.string(),
  failed: z.boolean(),
  /** Until when the usage gate or GitHub's rate limit holds the work. */
  heldUntil: z.number().nullable(),
});
export type LastRun = z.infer<typeof runSchema>;
export const lastRun = new StoredRecord("progress:run", "cache", runSchema);

/** As the last run found it. */
export const loginEnd = new StoredRecord("progress:login-end", "cache", loginEndSchema);

const daemonSchema = z.object({
  nextPollAt: z.number(),
  intervalMs: z.number(),
  /** It polls less often than configured, to spare GitHub's rate limit. */
  isStretched: z.boolean(),
  /** What is wrong with the config file, while the daemon keeps to an earlier one. */
  configError: z.string().nullable(),
  /** It restarts when ralph is upgraded. The first release's does not. */
  restartsItself: z.boolean().optional(),
});
export type DaemonState = z.infer<typeof daemonSchema>;
export const daemonState = new StoredRecord("progress:daemon", "cache", daemonSchema);

/** The stage of an issue's unfinished job, without loading the job. */
export function readOpenStage(store: Store, repoId: string, issue: number): Stage["kind"] | undefined {
  const query = "SELECT job ->> '$.stage.kind' FROM jobs WHERE repo_id = ? AND issue = ? AND ended_at IS NULL";
  return store.prepare<[string, number], Stage["kind"]>(query).pluck().get(repoId, issue);
}
