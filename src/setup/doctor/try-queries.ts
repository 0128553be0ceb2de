import * as z from "zod";
import { readBranchPulls } from "../../github/branch-pulls.ts";
import { readChecks, readJobLog } from "../../github/checks.ts";
import { type GitHub, repoVariables } from "../../github/client.ts";
import { readThumbsUp } from "../../github/comments.ts";
import { canWrite } from "../../github/connections.ts";
import { readIssues } from "../../github/issues.ts";
import { readLabeller } from "../../github/labels.ts";
import { findLastComment, listIssuesBy, readIssueSummary } from "../../github/own-issues.ts";
import { requireAll } from "../../github/paging.ts";
import { readPullActivity } from "../../github/pull-activity.ts";
import { readPullHistory, readReplacedTips, readWasRetitled } from "../../github/pull-history.ts";
import { readPullStatuses } from "../../github/pull-status.ts";
import { readPulls } from "../../github/pulls.ts";
import { readIssuesOrPulls, readLinked } from "../../github/references.ts";
import { nodes } from "../../github/shapes.ts";
import { readMergedPulls, readPullsByNumber } from "../../github/stack-pulls.ts";
import { readSubject } from "../../github/subject.ts";
import { lessonsBranch } from "../../model/branch-names.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { describeError } from "../../system/user-error.ts";
import { type Check, fail, failure, ok } from "../check.ts";

const FIX =
  "Give the token the rights that docs/setup.md lists. If it has them, this is a bug in ralph: please report this line.";

const NEWEST = "first: 1, orderBy: {field: CREATED_AT, direction: DESC}";
const SAMPLES = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {
  issues(${NEWEST}) { nodes { id number comments(last: 1) { nodes { id } } } }
  pullRequests(${NEWEST}) { nodes { id number headRefName headRefOid } } } }`;

const item = { id: z.string(), number: z.number() };
const samples = z.object({
  issues: nodes(z.object({ ...item, comments: nodes(z.object({ id: z.string() })) })),
  pullRequests: nodes(z.object({ ...item, headRefName: z.string(), headRefOid: z.string() })),
});

/** GitHub checks a query and the right to make it even where it finds nothing. */
const NO_NODE = "I_kwDOAAAAAM4AAAAA";

/** Sends each read that a run makes, about the repo's newest issue and pull request. `sha` is the base's tip. */
export async function tryQueries(listing: RepoListing, sha: string | null): Promise<Check> {
  const { github } = listing;
  const name = `${listing.name} queries`;
  try {
    const { repository } = await github.graphql(
      SAMPLES,
      repoVariables(listing.name),
      z.object({ repository: samples }),
    );
    const queries = Object.entries(listQueries(listing, repository, sha));
    const failures: string[] = [];
    for (const [subject, send] of queries) {
      await send().catch((error: unknown) => failures.push(`${subject}: ${describeError(error)}`));
    }
    return failures.length > 0 ? fail(name, failures.join("\n"), FIX) : ok(name, `${queries.length} kinds answered`);
  } catch (error) {
    return failure(name, error, FIX);
  }
}

function listQueries(
  repo: RepoListing,
  { issues: [issue], pullRequests: [pull] }: z.output<typeof samples>,
  base: string | null,
): Record<string, () => Promise<unknown>> {
  const { github, login } = repo;
  const references = [issue, pull].map((it) => ({ repo: repo.name, number: it?.number ?? 1 }));
  const sha = pull?.headRefOid ?? base;
  return {
    issues: () => readIssues(github, [issue?.id ?? NO_NODE]).then(requireAll),
    "pull requests": () => readPulls(github, [pull?.id ?? NO_NODE]).then(requireAll),
    conflicts: () => readPullStatuses(github, [pull?.id ?? NO_NODE]).then(requireAll),
    "a job's issue and branch": () =>
      readSubject(github, repo.name, issue?.number ?? 1, pull?.headRefName ?? "ralph/1"),
    dependencies: () => readIssuesOrPulls(github, references),
    "linked issues": () => readLinked(github, references),
    reactions: () => readThumbsUp(github, [issue?.comments[0]?.id ?? NO_NODE]),
    "who may steer": () => canWrite(github, repo.name, login),
    "own issues": () => listIssuesBy(github, repo.id, login, "OPEN"),
    "pull requests of lessons": () => readBranchPulls(github, repo.name, [lessonsBranch(1)]),
    "merged pull requests": () => readMergedPulls(github, repo.name),
    "members of a stack": () => readPullsByNumber(github, repo.name, [pull?.number ?? 1]),
    "the log issue": () => readIssueSummary(github, issue?.id ?? NO_NODE),
    "the paused label": () => readLabeller(github, issue?.id ?? NO_NODE, "paused"),
    // Only the first page: nothing is newer than this.
    stats: () => readPullHistory(github, repo.name, Number.MAX_SAFE_INTEGER),
    "review activity": () => readPullActivity(github, [pull?.id ?? NO_NODE]),
    ...(pull && { "force-pushes": () => readReplacedTips(github, pull.id) }),
    ...(pull && { "changes of title": () => readWasRetitled(github, pull.id) }),
    ...(issue && { comments: () => findLastComment(github, issue.id, () => true) }),
    ...(sha && { CI: () => readCi(github, repo.name, sha) }),
  };
}

async function readCi(github: GitHub, repo: string, sha: string): Promise<void> {
  const jobId = (await readChecks(github, repo, sha)).checks.find((check) => check.job)?.job?.id;
  if (jobId) await readJobLog(github, repo, jobId);
}
