import type { GitHub } from "../github/client.ts";
import { bestEffort, isIsolatedFailure } from "../github/errors.ts";
import type { Issue } from "../github/issues.ts";
import type { Pull } from "../github/pulls.ts";
import { readSubject } from "../github/subject.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import { forgetCi } from "./ci.ts";
import { githubOf, type RunContext } from "./context.ts";
import { loadAwaited } from "./dependencies.ts";
import { type Details, forgetDetails, loadDetails } from "./details.ts";
import { observeRepo } from "./observe-repo.ts";
import { pollAllRepos, type RepoListing, unreadableRepo } from "./poll-repos.ts";

/** Reads the world. It writes nothing but caches, and a repo that cannot be read does not stop the others. */
export async function observe(run: RunContext): Promise<Snapshot> {
  const { store, now } = run;
  const { listings, troubles } = await pollAllRepos(run);
  // One request serves many repos. If it fails, each repo is read alone, so that only the culprit is lost.
  const together = new Map<GitHub, Details | null>();
  for (const github of new Set(listings.map((listing) => listing.github))) {
    const served = listings.filter((listing) => listing.github === github);
    together.set(github, await bestEffort(loadDetails(github, store, served, now())));
  }
  const repos: RepoSnapshot[] = [];
  for (const listing of listings) {
    try {
      const details = together.get(listing.github) ?? (await loadDetails(listing.github, store, [listing], now()));
      repos.push(await observeRepo(run, { ...listing, ...contentsOf(listing, details) }));
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      troubles.push({ ...unreadableRepo(listing.config, error), isPrivate: listing.isPrivate });
    }
  }
  return { now: now(), repos, troubles, awaited: await loadAwaited(run, repos) };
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
export async function observeIssue(run: RunContext, repo: RepoSnapshot, number: number): Promise<Snapshot> {
  const known = repo.pulls.filter((pull) => pull.issue === number);
  const { issue, pulls } = await readSubject(githubOf(run, repo), repo.name, number, known[0]?.branch ?? null);
  const open = pulls.filter((pull) => pull.state === "OPEN" && issueOfOwnPull(pull, repo.viewer) === number);
  const outdated = [...repo.issues.filter((it) => it.number === number), ...known].map(({ id }) => id);
  forgetDetails(run.store, repo.id, outdated);
  for (const pull of open) forgetCi(run.store, pull);
  const fresh = await observeRepo(run, { ...repo, issues: issue ? [issue] : [], pulls: open });
  const repos = [{ ...fresh, pulls: [...fresh.pulls, ...repo.pulls.filter((pull) => pull.issue !== number)] }];
  return { now: run.now(), repos, troubles: [], awaited: await loadAwaited(run, repos) };
}
