// What a run leaves in the store for `ralph status`. The status bar loads this file, so it imports next to nothing.
import type { AgentConfig, ScheduleConfig, UsageConfig } from "../config/config.ts";
import type { Hold } from "../model/task.ts";
import type { PlanJson } from "../plan/render-plan.ts";
import type { Store } from "./database.ts";
import { deleteRecord, readRecord, writeRecord } from "./records.ts";

export interface Item {
  repo: string;
  number: number;
  title: string;
  url: string;
  kind: PlanJson["queue"][number]["kind"];
}

export interface Activity extends Item {
  repoId: string;
  issue: number;
  since: number;
  /** The agent's latest step, as plain text. */
  doing: string | null;
}

/** The last poll that reached GitHub, and the settings that it ran with. Small, whatever the size of the backlog. */
export interface LastPoll {
  at: number;
  queued: number;
  questions: number;
  attention: number;
  schedule: ScheduleConfig;
  limits: UsageConfig;
  billing: AgentConfig["billing"];
  model: string | null;
  /** Repos that run without the sandbox. */
  unconfined: string[];
}

export interface LastRun {
  at: number;
  /** Why it ended, as plain text. */
  detail: string;
  failed: boolean;
  /** Until when the usage gate or GitHub's rate limit holds the work. */
  heldUntil: number | null;
}

export interface DaemonState {
  nextPollAt: number;
  intervalMs: number;
  /** It polls less often than configured, to spare GitHub's rate limit. */
  isStretched: boolean;
  /** What is wrong with the config file, while the daemon keeps to an earlier one. */
  configError: string | null;
}

interface Progress {
  activities: Activity[];
  /** Before a pause and the gate are applied. */
  plan: { queue: Item[]; holds: Hold[] };
  poll: LastPoll;
  run: LastRun;
  daemon: DaemonState;
}

export function readProgress<Key extends keyof Progress>(store: Store, key: Key): Progress[Key] | null {
  return readRecord(store, `progress:${key}`);
}

/** Null removes it. What has not changed is not written, which spares the disk on each idle poll. */
export function saveProgress<Key extends keyof Progress>(store: Store, key: Key, value: Progress[Key] | null): void {
  if (JSON.stringify(readProgress(store, key)) === JSON.stringify(value)) return;
  if (value === null) deleteRecord(store, `progress:${key}`);
  else writeRecord(store, `progress:${key}`, value);
}
