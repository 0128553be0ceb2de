import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { bestEffort } from "../github/errors.ts";
import { ensureLabelExists } from "../github/labels.ts";
import { keptRef } from "../model/branch-names.ts";
import { type Job, latestSessionId } from "../model/job.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { readRepoSuccess } from "../store/backoffs.ts";
import { StoredRecord } from "../store/records.ts";
import { describeError } from "../system/user-error.ts";
import { collectGarbage } from "../workspace/mirror.ts";
import { SALVAGE_MESSAGE } from "../workspace/plan-message.ts";
import { folderName, openRepo, type RepoRuntime } from "../workspace/repo-runtime.ts";
import { saveWork } from "../workspace/save-work.ts";
import { removeWorkspace, reopenWorkspace } from "../workspace/workspace.ts";

const DAY_MS = 24 * 60 * 60_000;
const LOG_AGE_MS = 30 * DAY_MS;
const LOGS_BYTES = 1024 ** 3;

const tidiedAt = new StoredRecord("tidied-at", "cache", z.number());

export async function ensureLabelsExist(run: RunContext, repos: readonly RepoSnapshot[]): Promise<void> {
  for (const repo of repos) {
    for (const role of repo.missingLabels)
      await bestEffort(ensureLabelExists(githubOf(run, repo), repo.name, role, repo.labels[role]));
  }
}

/** Clears what crashes left and, once a day, old logs and loose objects. No job may be running. */
export async function tidyUp(run: RunContext, repos: readonly RepoSnapshot[]): Promise<void> {
  const { store, paths, log, now } = run;
  const lastTime = tidiedAt.read(store) ?? 0;
  const isDue = Math.abs(now() - lastTime) > DAY_MS;
  if (isDue) {
    pruneLogs(paths.logs, now());
    tidiedAt.write(store, now());
  }
  for (const repo of repos) {
    const tidy = (step: (runtime: RepoRuntime) => Promise<void>): Promise<void> =>
      openRepo(run, repo, githubOf(run, repo))
        .then(step)
        .catch((error: unknown) => log.warn(`${repo.name} could not be tidied: ${describeError(error)}`));
    const folder = join(paths.workspaces, folderName(repo.id));
    for (const name of listLeftovers(folder, repo.openJobs)) await tidy((runtime) => clearLeftover(runtime, name));
    // Workspaces borrow the mirror's objects.
    const mayCollect = isDue && readRepoSuccess(store, repo.id) > lastTime && listLeftovers(folder, []).length === 0;
    if (mayCollect) await tidy(({ mirror }) => collectGarbage(mirror));
  }
}

/** The workspaces in a repo's folder that no open job is going to collect. */
function listLeftovers(folder: string, openJobs: readonly Job[]): string[] {
  const awaited = openJobs
    .filter(({ stage }) => stage.kind === "running" || stage.kind === "collect")
    .map(latestSessionId);
  return existsSync(folder) ? readdirSync(folder).filter((name) => !awaited.includes(name)) : [];
}

/** Removes a workspace that a crash or a lost database left, once any work in it is safe in the mirror. */
async function clearLeftover(repo: RepoRuntime, name: string): Promise<void> {
  const dir = join(repo.workspaces, name);
  const workspace = await reopenWorkspace({ ...repo, dir });
  if (workspace)
    await saveWork(workspace, { ref: keptRef(Number.parseInt(name, 10), `${name}-left`), message: SALVAGE_MESSAGE });
  await removeWorkspace(dir);
}

/** Keeps the newest logs, up to an age and a total size. */
function pruneLogs(folder: string, now: number): void {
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
