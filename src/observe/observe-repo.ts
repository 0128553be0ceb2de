import * as z from "zod";
import { readThumbsUp } from "../github/comments.ts";
import type { Issue } from "../github/issues.ts";
import type { Pull } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import { listChoiceLabels } from "../model/choices.ts";
import { hasLabel } from "../model/labels.ts";
import type { IssueView, PullView, RepoRef, RepoSnapshot } from "../model/snapshot.ts";
import { peopleInIssue, peopleInPull, writtenOn } from "../model/trust.ts";
import { referenceKey } from "../plan/parse-references.ts";
import { parkingPost, parseKey } from "../posts/post.ts";
import { interruptions, issueBackoff, repoBackoff } from "../store/backoffs.ts";
import { listHandled } from "../store/jobs.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { isInFuture } from "../system/clock.ts";
import { loadCiState } from "./ci.ts";
import { githubOf, type RunContext } from "./context.ts";
import { readJobs } from "./jobs.ts";
import { loadParsedTexts } from "./parsed-texts.ts";
import { loadPush } from "./pushes.ts";
import { loadHoldsRemovedCommits } from "./removed-commits.ts";
import { loadTrust } from "./trust.ts";

/** By repo id and branch: the base's tip, and since when ralph has seen it there. */
const baseSeen = new StoredRecord("base-seen", "cache", z.object({ sha: z.string(), since: z.number() }));

interface RepoContents extends RepoRef {
  missingLabels: RepoSnapshot["missingLabels"];
  issues: Issue[];
  pulls: Pull[];
  unreadable: RepoSnapshot["unreadable"];
  endedPulls: RepoSnapshot["endedPulls"];
}

/** Adds to a repo's issues and pull requests all else that the planner needs. */
export async function observeRepo(run: RunContext, repo: RepoContents): Promise<RepoSnapshot> {
  const { viewer, labels, issues, pulls } = repo;
  const { store } = run;
  const github = githubOf(run, repo);
  const now = run.now();
  const asking = [...issues, ...pulls].filter((item) => hasLabel(item, labels.needs_decision));
  const questions = asking.map((item) => parkingPost(item, viewer)).filter((it) => it?.key.parks === "needs_decision");
  const thumbs = await readThumbsUp(
    github,
    questions.map((question) => question?.post.id ?? ""),
  );
  const logins = [
    ...issues.flatMap((issue) => peopleInIssue(issue, labels.ready)),
    ...pulls.flatMap(peopleInPull),
    ...[...issues, ...pulls].flatMap((item) => listChoiceLabels(item, repo).map(({ actor }) => actor)),
    ...[...thumbs.values()].flat(),
  ];
  const views: PullView[] = [];
  for (const pull of pulls) {
    const settled = writtenOn(pull).flatMap((post) => parseKey(post, viewer)?.settles ?? []);
    const push = loadPush(store, pull, now);
    views.push({
      ...pull,
      // What GitHub says of an older commit does not count.
      ...(push.isLate && { head: push.sha, mergeable: "UNKNOWN", checks: null }),
      headLateSince: push.isLate ? push.seenAt : null,
      issue: issueOfBranch(pull.branch) ?? 0,
      handled: new Set([...listHandled(store, repo.id, pull.number), ...settled]),
      ci: await loadCiState(github, store, repo.name, pull, push, now),
      holdsRemovedCommits: await loadHoldsRemovedCommits(run, repo, pull),
      baseQuietSince: loadBaseQuietSince(store, repo.id, pull, now),
    });
  }
  const trust = await loadTrust(run, repo, logins);
  const parsed = await loadParsedTexts(run, { ...repo, pulls: views }, trust);
  return {
    ...repo,
    thumbs,
    pulls: parsed.pulls,
    issues: withParents(parsed.issues, repo),
    trust,
    ...(await readJobs(github, store, repo)),
    issueBackoffs: new Map(
      [...issueBackoff.of(repo.id).list(store)].map(([issue, backoff]) => [Number(issue), backoff]),
    ),
    backoff: repoBackoff.of(repo.id).read(store),
    interruptedAt: new Map([...interruptions.of(repo.id).list(store)].map(([issue, { at }]) => [Number(issue), at])),
  };
}

/** Gives a parent to each issue that GitHub links to none: the issue named in its hidden key, or one whose task list has it. */
function withParents(issues: IssueView[], { name, isPrivate, viewer }: RepoRef): IssueView[] {
  const parentByPart = new Map(
    issues.flatMap(({ number, dependencies }) =>
      (dependencies.listed ?? []).map((part) => [referenceKey(part), number]),
    ),
  );
  return issues.map((issue) => {
    const number =
      parseKey(issue, viewer)?.parent ?? parentByPart.get(referenceKey({ repo: name, number: issue.number }));
    return issue.parent || !number || number === issue.number
      ? issue
      : { ...issue, parent: { repo: name, number, isPrivate } };
  });
}

/** A commit can be pushed long after it was made, so its date serves only for a base that is seen for the first time. */
function loadBaseQuietSince(store: Store, repoId: string, { base, baseTip }: Pull, now: number): number {
  if (!baseTip) return now;
  const seen = baseSeen.of(repoId, base).read(store);
  if (seen?.sha === baseTip.sha && !isInFuture(seen.since, now)) return seen.since;
  const since = seen && seen.sha !== baseTip.sha ? now : Math.min(now, baseTip.committedAt);
  baseSeen.of(repoId, base).write(store, { sha: baseTip.sha, since });
  return since;
}
