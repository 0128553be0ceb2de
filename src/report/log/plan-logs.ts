import { sameName } from "../../config/repo-name.ts";
import type { Place } from "../../model/snapshot.ts";
import type { Hold } from "../../model/task.ts";

/** A repo that can hold a log. It need not be one that ralph works on. */
export type LogPlace = Pick<Place, "repo" | "viewer"> & { config: { name: string } };

/** The repo of the main log: the configured one, else the first private repo, else the first repo. */
export function planHome(places: readonly LogPlace[], configured: LogPlace | undefined): LogPlace | undefined {
  return configured ?? places.find(({ repo }) => repo.isPrivate) ?? places[0];
}

/** The log for something in a repo. A public log never gets anything from a private repo, which has a log of its own. */
export function logFor(
  about: { repo: string; isPrivate: boolean },
  home: LogPlace,
  places: readonly LogPlace[],
): LogPlace | undefined {
  const place = places.find(({ repo }) => sameName(repo.name, about.repo));
  // A repo may have been made private since.
  return home.repo.isPrivate || !(about.isPrivate || place?.repo.isPrivate) ? home : place;
}

/** The repos that have a log, the main one first. */
export function listLogPlaces(home: LogPlace, places: readonly LogPlace[]): LogPlace[] {
  return [
    ...new Set([home, ...places.flatMap(({ repo }) => logFor({ ...repo, repo: repo.name }, home, places) ?? [])]),
  ];
}

/** A repo that has no log in this run may be private. Its issues are left out, and its own trouble loses its name. */
export function planShownHolds(holds: readonly Hold[], home: LogPlace, places: readonly LogPlace[]): Hold[] {
  return holds.flatMap((hold) => {
    if (logFor(hold, home, places)) return hold;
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
