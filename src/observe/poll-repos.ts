import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { LabelNames, RepoConfig } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import { hasStatus, isIsolatedFailure } from "../github/errors.ts";
import { type Listing, type Poll, pollRepos } from "../github/poll.ts";
import { refusedToken } from "../github/token.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { RepoTrouble } from "../model/snapshot.ts";
import type { Viewer } from "../model/viewer.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { safeInline } from "../text/escape.ts";
import type { RunContext } from "./context.ts";
import { loadViewer } from "./viewer.ts";

/** A repo that can be worked on. Its `pulls` are ralph's own. */
export interface RepoListing extends Listing {
  config: RepoConfig;
  github: GitHub;
  viewer: Viewer;
}

/** By the repo's name in the config: its own spelling of each label, where that differs from the config's. */
const labelSpellings = new StoredRecord(
  "label-spellings",
  "cache",
  z.record(z.string(), z.record(z.string(), z.string())),
);

/** Polls every repo of the config, in its order. Throws only if GitHub refuses every token. */
export async function pollAllRepos({
  config,
  connections,
  store,
}: RunContext): Promise<{ listings: RepoListing[]; troubles: RepoTrouble[] }> {
  const known = labelSpellings.read(store) ?? {};
  const results = new Map<RepoConfig, RepoListing | RepoTrouble>();
  const all = new Set(config.repos.map(({ name }) => connections(name)));
  let refusals = 0;
  for (const connection of all) {
    const repos = config.repos.filter(({ name }) => connections(name) === connection);
    const requests = repos.map(({ name }) => ({ name, labels: spelling(config.labels, known[name]) }));
    try {
      const polls = await pollRepos(connection.github, requests);
      for (const [index, repo] of repos.entries())
        results.set(repo, await interpret(polls[index] as Poll, repo, connection.github, store));
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      if (++refusals === all.size) throw refusedToken(connection);
      for (const repo of repos)
        results.set(repo, trouble(repo, "repo-unreadable", "GitHub refused its token.", "Replace the token."));
    }
  }
  const ordered = config.repos.flatMap((repo) => results.get(repo) ?? []);
  const listings = ordered.filter((result) => "github" in result);
  const respelt = listings.filter((it) => !isDeepStrictEqual(it.labels, known[it.config.name] ?? config.labels));
  if (respelt.length > 0)
    labelSpellings.write(store, { ...known, ...Object.fromEntries(respelt.map((it) => [it.config.name, it.labels])) });
  // After a rename, two names in the config can be one repo.
  const first = new Map(listings.toReversed().map((listing) => [listing.id, listing]));
  return {
    listings: listings.filter((listing) => first.get(listing.id) === listing),
    troubles: ordered.filter((result) => "reason" in result),
  };
}

function spelling(configured: LabelNames, known: Record<string, string> = {}): LabelNames {
  const isCurrent = Object.entries(configured).every(([role, name]) => sameName(known[role] ?? "", name));
  return isCurrent ? { ...configured, ...known } : configured;
}

export function unreadableRepo(config: RepoConfig, error: Error): RepoTrouble {
  return trouble(config, "repo-unreadable", `It could not be read. ${safeInline(error.message)}`, null);
}

function trouble(
  { name }: RepoConfig,
  reason: RepoTrouble["reason"],
  problem: string,
  fix: string | null,
): RepoTrouble {
  return { repo: name, isPrivate: true, reason, detail: fix ? `${problem} ${fix}` : problem, fix };
}

async function interpret(
  poll: Poll,
  config: RepoConfig,
  github: GitHub,
  store: Store,
): Promise<RepoListing | RepoTrouble> {
  if (poll.kind === "failed") return unreadableRepo(config, poll.error);
  if (poll.kind === "missing")
    return trouble(
      config,
      "repo-missing",
      "It does not exist, or the token cannot see it.",
      "Check the name and the token's access.",
    );
  const { login, viewerPermission, isPrivate } = poll;
  const unusable = (reason: RepoTrouble["reason"], problem: string, fix: string): RepoTrouble => ({
    ...trouble(config, reason, problem, fix),
    isPrivate,
  });
  if (poll.isArchived)
    return unusable("repo-archived", "It is archived.", "Unarchive it, or take it out of the config.");
  if (!poll.hasIssuesEnabled)
    return unusable("repo-unusable", "Its issues are switched off.", "Switch them on in its settings.");
  if (viewerPermission !== null && !["WRITE", "MAINTAIN", "ADMIN"].includes(viewerPermission))
    return unusable("repo-unusable", `${login} cannot push to it.`, "Give that account write access.");
  try {
    const viewer = await loadViewer(github, store, poll);
    return {
      ...poll,
      config,
      github,
      viewer,
      pulls: poll.pulls.filter((pull) => issueOfOwnPull(pull, viewer) !== null),
    };
  } catch (error) {
    if (!isIsolatedFailure(error)) throw error;
    return { ...unreadableRepo(config, error), isPrivate };
  }
}
