import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { saveWork } from "../../workspace/save-work.ts";
import { removeWorkspace, reopenWorkspace } from "../../workspace/workspace.ts";
import { SALVAGE_MESSAGE } from "./collect.ts";
import { attemptId, type Job, keptRef } from "./job.ts";
import type { Workshop } from "./workshop.ts";

const LOG_AGE_MS = 30 * 24 * 60 * 60_000;
const LOGS_BYTES = 1024 ** 3;

/** The workspaces in a repo's folder that no open job is going to collect. */
export function listLeftovers(folder: string, openJobs: readonly Job[]): string[] {
  const awaited = openJobs.filter(({ stage }) => stage.kind === "running" || stage.kind === "collect").map(attemptId);
  return existsSync(folder) ? readdirSync(folder).filter((name) => !awaited.includes(name)) : [];
}

/** Removes a workspace that a crash or a lost database left, once any work in it is safe in the mirror. */
export async function clearLeftover(workshop: Workshop, name: string): Promise<void> {
  const dir = join(workshop.workspaces, name);
  const workspace = await reopenWorkspace({ ...workshop, dir });
  if (workspace)
    await saveWork(workspace, { ref: keptRef(Number.parseInt(name, 10), `${name}-left`), message: SALVAGE_MESSAGE });
  await removeWorkspace(dir);
}

/** Keeps the newest logs, up to an age and a total size. */
export function pruneLogs(folder: string, now: number): void {
  if (!existsSync(folder)) return;
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => ({
    path: join(folder, name),
    stats: statSync(join(folder, name)),
  }));
  let total = 0;
  for (const { path, stats } of files
    .filter((file) => file.stats.isFile())
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    total += stats.size;
    if (total > LOGS_BYTES || now - stats.mtimeMs > LOG_AGE_MS) rmSync(path, { force: true });
  }
}
