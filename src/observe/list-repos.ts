import type { Config, LabelNames, RepoConfig } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import type { Connection, Connections } from "../github/connections.ts";
import { bestEffort, hasStatus } from "../github/errors.ts";
import { type Listing, type Poll, pollRepos } from "../github/poll.ts";
import { readPullStatuses } from "../github/pulls.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoTrouble } from "../model/snapshot.ts";
import type { Store } from "../store/database.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { UserError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";

/** A repo that can be worked on. Its `pulls` are ralph's own. */
export interface RepoListing extends Listing {
  config: RepoConfig;
  github: GitHub;
}

export const TOKEN_REFUSED = "GitHub refused its token. Replace the token.";
const SPELLINGS = "label-spellings";
const MERGEABLE_WAIT_MS = 1000;

/** Polls every repo of the config, in its order. Throws only if GitHub refuses every token. */
export async function listRepos(
  config: Config,
  connections: Connections,
  store: Store,
): Promise<(RepoListing | RepoTrouble)[]> {
  const known = readRecord<Record<string, LabelNames>>(store, SPELLINGS) ?? {};
  const results = new Map<RepoConfig, RepoListing | RepoTrouble>();
  const all = new Set(config.repos.map(({ name }) => connections(name)));
  let refusals = 0;
  for (const connection of all) {
    const repos = config.repos.filter(({ name }) => connections(name) === connection);
    const requests = repos.map(({ name }) => ({ name, labels: spelling(config.labels, known[name]) }));
    try {
      const polls = await pollRepos(connection.github, requests);
      for (const [index, repo] of repos.entries()) results.set(repo, interpret(polls[index] as Poll, repo, connection));
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      if (++refusals === all.size) throw refusedToken(connection);
      for (const repo of repos) results.set(repo, trouble(repo, "repo-unreadable", TOKEN_REFUSED));
    }
  }
  const ordered = config.repos.flatMap((repo) => results.get(repo) ?? []);
  const listings = ordered.filter((result) => "github" in result);
  rememberSpellings(store, known, listings, config.labels);
  for (const { github } of all)
    await askAgainIfUnknown(
      github,
      listings.filter((listing) => listing.github === github),
    );
  // After a rename, two names in the config can be one repo.
  const first = new Map(listings.toReversed().map((listing) => [listing.repo.id, listing]));
  return ordered.filter((result) => !("github" in result) || first.get(result.repo.id) === result);
}

export function refusedToken({ source }: Pick<Connection, "source">): UserError {
  return new UserError(`GitHub refused the token from ${source}: it is wrong, expired or revoked.`, {
    hint: `Make a new one with write access to contents, issues and pull requests, ${
      source.startsWith("/") ? "and put it in that file." : "or run: gh auth login"
    }`,
    exitCode: 1,
  });
}

function spelling(configured: LabelNames, known: LabelNames | undefined): LabelNames {
  const roles = Object.keys(configured) as (keyof LabelNames)[];
  return known && roles.every((role) => sameName(known[role], configured[role])) ? known : configured;
}

function rememberSpellings(
  store: Store,
  known: Record<string, LabelNames>,
  listings: RepoListing[],
  configured: LabelNames,
): void {
  const changed = listings.filter(
    ({ config, labels }) => JSON.stringify(labels) !== JSON.stringify(known[config.name] ?? configured),
  );
  if (changed.length > 0)
    writeRecord(store, SPELLINGS, {
      ...known,
      ...Object.fromEntries(changed.map((it) => [it.config.name, it.labels])),
    });
}

export function trouble(
  { name }: RepoConfig,
  reason: RepoTrouble["reason"],
  detail: string,
  isPrivate = true,
): RepoTrouble {
  return { repo: name, isPrivate, reason, detail };
}

function interpret(poll: Poll, config: RepoConfig, { github }: Connection): RepoListing | RepoTrouble {
  if (poll.kind === "missing")
    return trouble(
      config,
      "repo-missing",
      "It does not exist, or the token cannot see it. Check the name and the token's access.",
    );
  if (poll.kind === "failed")
    return trouble(config, "repo-unreadable", `It could not be read. ${safeInline(poll.error.message)}`);
  const { isArchived, hasIssuesEnabled, viewerPermission, isPrivate } = poll.repo;
  if (isArchived)
    return trouble(config, "repo-archived", "It is archived. Unarchive it, or take it out of the config.", isPrivate);
  if (!hasIssuesEnabled)
    return trouble(config, "repo-unusable", "Its issues are switched off. Switch them on in its settings.", isPrivate);
  if (viewerPermission !== null && !["WRITE", "MAINTAIN", "ADMIN"].includes(viewerPermission)) {
    return trouble(
      config,
      "repo-unusable",
      `${poll.viewer} cannot push to it. Give that account write access.`,
      isPrivate,
    );
  }
  return { ...poll, config, github, pulls: poll.pulls.filter((pull) => issueOfOwnPull(pull, poll.viewer) !== null) };
}

/** GitHub starts to work out whether a pull request conflicts only when someone asks. */
async function askAgainIfUnknown(github: GitHub, listings: RepoListing[]): Promise<void> {
  const settled = new Map<string, RepoListing["pulls"][number]["mergeable"]>();
  const unknown = listings.flatMap(({ pulls }) => pulls).filter(({ mergeable }) => mergeable === "UNKNOWN");
  for (const wait of [0, MERGEABLE_WAIT_MS]) {
    const ids = unknown.map(({ id }) => id).filter((id) => (settled.get(id) ?? "UNKNOWN") === "UNKNOWN");
    if (ids.length === 0) break;
    await github.pause(wait);
    for (const { id, mergeable } of (await bestEffort(readPullStatuses(github, ids))) ?? []) settled.set(id, mergeable);
  }
  for (const pull of unknown) pull.mergeable = settled.get(pull.id) ?? "UNKNOWN";
}
