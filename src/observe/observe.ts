import { isIsolatedFailure } from "../github/errors.ts";
import { readSubject } from "../github/subject.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import { forgetCi } from "./ci.ts";
import { contentsOf, loadContents } from "./contents.ts";
import { githubOf, type RunContext } from "./context.ts";
import { loadAwaited } from "./dependencies.ts";
import { forgetDetails } from "./details.ts";
import { observeRepo } from "./observe-repo.ts";
import { pollAllRepos, unreadableRepo } from "./poll-repos.ts";
import { loadQuerySizes } from "./query-sizes.ts";
import { loadEndedPulls } from "./stacks.ts";

/** Reads the world. It writes nothing but caches, and what cannot be read does not stop the rest. */
export async function observe(run: RunContext): Promise<Snapshot> {
  const { config, connections, store, now } = run;
  const used = new Set(config.repos.map(({ name }) => connections(name)));
  const sizeSavers = [...used].map((connection) => loadQuerySizes(store, connection, now()));
  const { listings, troubles } = await pollAllRepos(run);
  const contents = await loadContents(store, listings, now());
  const repos: RepoSnapshot[] = [];
  for (const listing of listings) {
    try {
      const open = contentsOf(listing, contents);
      const endedPulls = await loadEndedPulls(listing.github, store, listing, open.pulls);
      repos.push(await observeRepo(run, { ...listing, ...open, endedPulls }));
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      troubles.push({ ...unreadableRepo(listing.config, error), isPrivate: listing.isPrivate });
    }
  }
  for (const save of sizeSavers) save();
  return { now: now(), repos, troubles, awaited: await loadAwaited(run, repos) };
}

/** A snapshot in which one issue and its pull request are read again, past every cache. It has no other issue. */
export async function observeIssue(run: RunContext, repo: RepoSnapshot, number: number): Promise<Snapshot> {
  const known = repo.pulls.filter((pull) => pull.issue === number);
  const { issue, pulls } = await readSubject(githubOf(run, repo), repo.name, number, known[0]?.branch ?? null);
  const open = pulls.filter((pull) => pull.state === "OPEN" && issueOfOwnPull(pull, repo.viewer) === number);
  const outdated = [...repo.issues.filter((it) => it.number === number), ...known].map(({ id }) => id);
  forgetDetails(run.store, repo.id, outdated);
  for (const pull of open) forgetCi(run.store, pull);
  // A parent that only lists the issue in its text was found among the other issues, which this snapshot lacks.
  const parent = issue?.parent ?? repo.issues.find((it) => it.number === number)?.parent ?? null;
  const issues = issue ? [{ ...issue, parent }] : [];
  const fresh = await observeRepo(run, { ...repo, issues, pulls: open });
  const repos = [{ ...fresh, pulls: [...fresh.pulls, ...repo.pulls.filter((pull) => pull.issue !== number)] }];
  return { now: run.now(), repos, troubles: [], awaited: await loadAwaited(run, repos) };
}
