import { sameName } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import { readThumbsUp } from "../github/comments.ts";
import type { Issue } from "../github/issues.ts";
import type { Pull } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import type { Job } from "../model/job.ts";
import type { Place, PullView, RepoSnapshot } from "../model/snapshot.ts";
import { peopleInIssue, peopleInPull, writtenOn } from "../model/trust.ts";
import { parseDependencies } from "../plan/parse-dependencies.ts";
import { originOf } from "../plan/parse-references.ts";
import { parkingPost } from "../plan/plan-issue.ts";
import { parseKey } from "../posts/post.ts";
import { readInterruptions, readRepoSetback } from "../store/backoffs.ts";
import type { Store } from "../store/database.ts";
import { listHandled, listOpenJobs } from "../store/jobs.ts";
import { readRecord, writeRecord } from "../store/records.ts";
import { readCi } from "./ci.ts";
import { readTrust } from "./trust.ts";

export interface RepoContents extends Place {
  github: GitHub;
  missingLabels: RepoSnapshot["missingLabels"];
  issues: Issue[];
  pulls: Pull[];
}

/** Adds to a repo's issues and pull requests all else that the planner needs. `listed` is the config's `trust`. */
export async function viewRepo(
  store: Store,
  contents: RepoContents,
  listed: readonly string[],
  now: number,
): Promise<RepoSnapshot> {
  const { github, repo, config, viewer, labels, missingLabels, issues, pulls } = contents;
  const asking = [...issues, ...pulls].filter((item) =>
    item.labels.some((label) => sameName(label, labels.needs_decision)),
  );
  const questions = asking.map((item) => parkingPost(item, viewer)).filter((it) => it?.key.parks === "needs_decision");
  const thumbs = await readThumbsUp(
    github,
    questions.map((question) => question?.post.id ?? ""),
  );
  const logins = [
    ...issues.flatMap((issue) => peopleInIssue(issue, labels.ready)),
    ...pulls.flatMap(peopleInPull),
    ...[...thumbs.values()].flat(),
  ];
  const views: PullView[] = [];
  for (const pull of pulls) {
    const settled = writtenOn(pull).flatMap((post) => parseKey(post, viewer)?.settles ?? []);
    views.push({
      ...pull,
      issue: issueOfBranch(pull.branch) ?? 0,
      handled: new Set([...listHandled(store, repo.id, pull.number), ...settled]),
      ci: await readCi(github, store, repo.name, pull, now),
      baseQuietSince: baseQuietSince(store, repo.id, pull, now),
    });
  }
  return {
    ...{ repo, config, viewer, labels, missingLabels, thumbs },
    issues: issues.map((issue) => ({ ...issue, dependencies: parseDependencies(issue.body, originOf(repo)) })),
    pulls: views,
    trust: await readTrust(store, { github, repo, viewer, listed, logins }, now),
    openJobs: listOpenJobs<Job>(store).filter((job) => job.repoId === repo.id),
    setback: readRepoSetback(store, repo.id),
    interruptedAt: new Map([...readInterruptions(store, repo.id)].map(([issue, { at }]) => [Number(issue), at])),
  };
}

/** A commit can be pushed long after it was made, so its date serves only for a base that is seen for the first time. */
function baseQuietSince(store: Store, repoId: string, { base, baseTip }: Pull, now: number): number {
  if (!baseTip) return now;
  const key = `base-seen:${repoId}:${base}`;
  const seen = readRecord<{ sha: string; since: number }>(store, key);
  if (seen?.sha === baseTip.sha) return seen.since;
  const since = seen ? now : Math.min(now, baseTip.committedAt);
  writeRecord(store, key, { sha: baseTip.sha, since });
  return since;
}
