import { join } from "node:path";
import { bestEffort } from "../github/errors.ts";
import { ensureLabelExists } from "../github/labels.ts";
import type { Log } from "../process/log.ts";
import { describeError } from "../process/user-error.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { collectGarbage } from "../workspace/mirror.ts";
import { lastSuccess } from "./job/setbacks.ts";
import { clearLeftover, listLeftovers, pruneLogs } from "./job/tidy.ts";
import { folderName, type Machine, openWorkshop, type Workshop } from "./job/workshop.ts";
import type { Sources } from "./observe/observe.ts";
import type { RepoSnapshot } from "./plan/snapshot.ts";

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
