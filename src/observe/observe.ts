import type { Config } from "../config/config.ts";
import type { Connections } from "../github/connections.ts";
import { bestEffort, isIsolatedFailure } from "../github/errors.ts";
import type { Issue } from "../github/issues.ts";
import type { Pull } from "../github/pulls.ts";
import { readSubject } from "../github/subject.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoSnapshot, RepoTrouble, Snapshot } from "../model/snapshot.ts";
import type { Store } from "../store/database.ts";
import { safeInline } from "../text/escape.ts";
import { forgetCi } from "./ci.ts";
import { readAwaited } from "./dependencies.ts";
import { type Details, forgetDetails, readDetails } from "./details.ts";
import { listRepos, type RepoListing, trouble } from "./list-repos.ts";
import { viewRepo } from "./view-repo.ts";

export interface Sources {
  config: Config;
  connections: Connections;
  store: Store;
  now: () => number;
}

/** Reads the world. It writes nothing but caches, and a repo that cannot be read does not stop the others. */
export async function observe({ config, connections, store, now }: Sources): Promise<Snapshot> {
  const results = await listRepos(config, connections, store);
  const listings = results.filter((result) => "github" in result);
  const troubles: RepoTrouble[] = results.filter((result) => "reason" in result);
  const together = new Map<unknown, Details | null>();
  for (const github of new Set(listings.map((listing) => listing.github))) {
    together.set(
      github,
      await bestEffort(
        readDetails(
          github,
          store,
          listings.filter((it) => it.github === github),
          now(),
        ),
      ),
    );
  }
  const repos: RepoSnapshot[] = [];
  for (const listing of listings) {
    try {
      const details = together.get(listing.github) ?? (await readDetails(listing.github, store, [listing], now()));
      repos.push(await viewRepo(store, { ...listing, ...contentsOf(listing, details) }, config.trust, now()));
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      troubles.push(
        trouble(
          listing.config,
          "repo-unreadable",
          `It could not be read. ${safeInline(error.message)}`,
          listing.repo.isPrivate,
        ),
      );
    }
  }
  return { now: now(), repos, troubles, targets: await readAwaited(connections, repos) };
}

function contentsOf({ issues, pulls }: RepoListing, details: Details): { issues: Issue[]; pulls: Pull[] } {
  return {
    issues: issues.flatMap(({ id }) => (details.get(id) as Issue | undefined) ?? []),
    pulls: pulls.flatMap((status) => {
      const pull = details.get(status.id) as Pull | undefined;
      return pull?.state === "OPEN" ? [{ ...pull, ...status }] : [];
    }),
  };
}

/** A snapshot in which one issue and its pull request are read again, past every cache. It has no other issue. */
export async function observeIssue(
  { config, connections, store, now }: Sources,
  place: RepoSnapshot,
  number: number,
): Promise<Snapshot> {
  const { github } = connections(place.config.name);
  const known = place.pulls.filter((pull) => pull.issue === number);
  const { issue, pulls } = await readSubject(github, place.repo.name, number, known[0]?.branch ?? null);
  const open = pulls.filter((pull) => pull.state === "OPEN" && issueOfOwnPull(pull, place.viewer) === number);
  forgetDetails(
    store,
    place.repo.id,
    [...place.issues.filter((it) => it.number === number), ...known].map(({ id }) => id),
  );
  for (const pull of open) forgetCi(store, pull);
  const fresh = await viewRepo(
    store,
    { ...place, github, issues: issue ? [issue] : [], pulls: open },
    config.trust,
    now(),
  );
  const others = place.pulls.filter((pull) => pull.issue !== number);
  const repos = [{ ...fresh, pulls: [...fresh.pulls, ...others] }];
  return { now: now(), repos, troubles: [], targets: await readAwaited(connections, repos) };
}
