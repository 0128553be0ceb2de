import { sameName } from "../../config/repo-name.ts";
import type { Repo } from "../../github/poll.ts";
import type { Hold } from "../../model/hold.ts";
import type { Viewer } from "../../model/viewer.ts";

/** A repo that can hold a log. It need not be one that ralph works on. */
export type LogRepo = Repo & { viewer: Viewer; config: { name: string } };

/** The repo of the main log: the configured one, else the first private repo, else the first repo. */
export function planMainLogRepo(repos: readonly LogRepo[], configured: LogRepo | undefined): LogRepo | undefined {
  return configured ?? repos.find(({ isPrivate }) => isPrivate) ?? repos[0];
}

/** The log for something in a repo. A public log never gets anything from a private repo, which has a log of its own. */
export function logFor(
  about: { repo: string; isPrivate: boolean },
  mainRepo: LogRepo,
  repos: readonly LogRepo[],
): LogRepo | undefined {
  const repo = repos.find(({ name }) => sameName(name, about.repo));
  // A repo may have been made private since.
  return mainRepo.isPrivate || !(about.isPrivate || repo?.isPrivate) ? mainRepo : repo;
}

/** The repos that have a log, the main one first. */
export function listLogRepos(mainRepo: LogRepo, repos: readonly LogRepo[]): LogRepo[] {
  return [
    ...new Set([
      mainRepo,
      ...repos.flatMap(({ name, isPrivate }) => logFor({ repo: name, isPrivate }, mainRepo, repos) ?? []),
    ]),
  ];
}

/** A repo that has no log in this run may be private. Its issues are left out, and its own trouble loses its name. */
export function planShownHolds(holds: readonly Hold[], mainRepo: LogRepo, repos: readonly LogRepo[]): Hold[] {
  return holds.flatMap((hold) => {
    if (logFor(hold, mainRepo, repos)) return hold;
    return hold.number === null ? withoutName(hold) : [];
  });
}

function withoutName(hold: Hold): Hold {
  return {
    ...hold,
    repo: "A repo in the config",
    isPrivate: false,
    detail: "It cannot be worked on. `ralph run --dry-run` says which, and why.",
  };
}
