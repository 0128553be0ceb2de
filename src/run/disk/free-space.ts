import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import type { Reason } from "../../model/hold.ts";
import { isChore, type Task } from "../../model/task.ts";
import { readDiskSpace } from "../../system/disk.ts";
import { describeError } from "../../system/user-error.ts";
import { discardOutput } from "../../workspace/discard-output.ts";
import { listSubfolders } from "./list-files.ts";
import { listCaches, removeCache } from "./prune-caches.ts";
import { listSpareLogs, readLastLogTime } from "./prune-logs.ts";

/** The last night's logs say what went wrong, so they stay. */
const RECENT_LOGS_MS = 24 * 60 * 60_000;

/** If the disk is short of space, deletes what ralph can do without until there is enough. No job may be running. */
export async function freeSpace(context: Pick<ProcessContext, "paths" | "env" | "log">): Promise<void> {
  const { paths, log } = context;
  const hasEnough = (): boolean => readDiskSpace(paths.state).level === "enough";
  if (hasEnough()) return;
  for (const remove of listRemovals(context)) {
    await remove().catch((error: unknown) => log.warn(`Space could not be freed: ${describeError(error)}`));
    if (hasEnough()) return log.info("The disk was nearly full, so ralph deleted leftovers of its own");
  }
}

/** What is missed least comes first. None of it needs the database or GitHub. */
function* listRemovals({ paths, env }: Pick<ProcessContext, "paths" | "env">): Generator<() => Promise<void>> {
  for (const repo of listSubfolders(paths.workspaces)) {
    const mirror = join(paths.mirrors, `${basename(repo)}.git`);
    for (const dir of listSubfolders(repo)) yield () => discardOutput(dir, mirror, env);
  }
  for (const { dir } of listCaches(paths).reverse()) yield () => removeCache(dir);
  const recent = readLastLogTime(paths) - RECENT_LOGS_MS;
  const old = listSpareLogs(paths).filter(({ changedAt }) => changedAt < recent);
  for (const { path } of old.reverse()) yield async () => rmSync(path, { force: true });
}

/** Why a task cannot start for lack of space. The stages that save and publish work go on, and free its workspace. */
export function readDiskReason(paths: Paths): (task: Task) => Reason | null {
  const { level, neededBytes } = readDiskSpace(paths.state);
  const megabytes = Math.ceil(neededBytes / 1024 ** 2);
  const needed = megabytes < 1024 ? `${megabytes} MB` : `${megabytes / 1024} GB`;
  const detail = `The disk is nearly full, and a job needs ${needed}. Free some space: \`ralph doctor\` names the disk.`;
  return (task) => (level !== "enough" && needsWorkspace(task) ? { reason: "disk-full", detail } : null);
}

function needsWorkspace(task: Task): boolean {
  if (task.kind !== "resume") return !isChore(task);
  return task.job.stage.kind === "attempt" || task.job.stage.kind === "verify";
}
