import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { keptRef } from "../model/branch-names.ts";
import { type Job, latestSessionId } from "../model/job.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { readRepoSuccess } from "../store/backoffs.ts";
import { StoredRecord } from "../store/records.ts";
import { hasElapsed } from "../system/clock.ts";
import { describeError } from "../system/user-error.ts";
import { collectGarbage } from "../workspace/mirror.ts";
import { SALVAGE_MESSAGE } from "../workspace/plan-message.ts";
import { folderName, openRepo, type RepoRuntime } from "../workspace/repo-runtime.ts";
import { saveWork } from "../workspace/save-work.ts";
import { removeWorkspace, reopenWorkspace } from "../workspace/workspace.ts";
import { pruneCaches } from "./disk/prune-caches.ts";
import { pruneLogs, readLastLogTime } from "./disk/prune-logs.ts";

const DAY_MS = 24 * 60 * 60_000;
const KEPT_FOR_MS = 30 * DAY_MS;

const tidiedAt = new StoredRecord("tidied-at", "cache", z.number());

/** Clears what crashes left and, once a day, old logs, package caches and loose objects. No job may be running. */
export async function tidyUp(run: RunContext, repos: readonly RepoSnapshot[]): Promise<void> {
  const { store, paths, log, now } = run;
  const lastTime = tidiedAt.read(store) ?? 0;
  const isDue = hasElapsed(DAY_MS, lastTime, now());
  if (isDue) {
    // The clock may be far ahead, so age is counted up to a time that something else bears out.
    const oldest = Math.min(now(), Math.max(lastTime, readLastLogTime(paths))) - KEPT_FOR_MS;
    pruneLogs(paths, oldest);
    await pruneCaches(paths, oldest).catch((error: unknown) =>
      log.warn(`The package caches could not be pruned: ${describeError(error)}`),
    );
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
