import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bestEffort } from "../github/errors.ts";
import { ensureLabelExists } from "../github/labels.ts";
import { SALVAGE_MESSAGE } from "../job/stages/collect.ts";
import { attemptId, type Job, keptRef } from "../model/job.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import type { Sources } from "../observe/observe.ts";
import { lastSuccess } from "../store/backoffs.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import type { Log } from "../system/log.ts";
import { describeError } from "../system/user-error.ts";
import { collectGarbage } from "../workspace/mirror.ts";
import type { Machine, Workshop } from "../workspace/repo-runtime.ts";
import { folderName, openWorkshop } from "../workspace/repo-runtime.ts";
import { saveWork } from "../workspace/save-work.ts";
import { removeWorkspace, reopenWorkspace } from "../workspace/workspace.ts";

const DAY_MS = 24 * 60 * 60_000;

export async function ensureLabelsExist(
  { connections }: Pick<Sources, "connections">,
  repos: readonly RepoSnapshot[],
): Promise<void> {
  for (const { repo, config, labels, missingLabels } of repos) {
    for (const role of missingLabels)
      await bestEffort(ensureLabelExists(connections(config.name).github, repo.name, role, labels[role]));
  }
}

/** Clears what crashes left and, once a day, old logs and loose objects. No job may be running. */
export async function tidyUp(
  { connections, store, now }: Sources,
  machine: Machine,
  repos: readonly RepoSnapshot[],
  log: Log,
): Promise<void> {
  const tidiedAt = readRecord<number>(store, "tidied-at") ?? 0;
  const isDue = Math.abs(now() - tidiedAt) > DAY_MS;
  if (isDue) {
    pruneLogs(machine.paths.logs, now());
    writeRecord(store, "tidied-at", now());
  }
  for (const place of repos) {
    const open = (): Promise<Workshop> => openWorkshop(machine, place, connections(place.config.name).github.token());
    const warn = (error: unknown): void => log.warn(`${place.repo.name} could not be tidied: ${describeError(error)}`);
    const folder = join(machine.paths.workspaces, folderName(place.repo.id));
    for (const name of listLeftovers(folder, place.openJobs))
      await open()
        .then((workshop) => clearLeftover(workshop, name))
        .catch(warn);
    // Workspaces borrow the mirror's objects.
    const mayCollect = isDue && lastSuccess(store, place.repo.id) > tidiedAt && listLeftovers(folder, []).length === 0;
    if (mayCollect)
      await open()
        .then(({ mirror }) => collectGarbage(mirror))
        .catch(warn);
  }
}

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
