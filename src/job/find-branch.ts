import { type Branch, withStack } from "../model/branch.ts";
import type { Job, JobSpec } from "../model/job.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { numbersOf, type StackMember } from "../model/stack.ts";
import { readStackMembers } from "../observe/stacks.ts";
import { lacksVerification, parseRemaining } from "../posts/facts.ts";
import { ensurePullFetched } from "../workspace/foundation.ts";
import { type Fetched, fetchMirror } from "../workspace/mirror.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { inRepoScope } from "./failures/failure-scope.ts";
import { planBranch } from "./plan-branch.ts";
import { findKnownStack, findLoss, withExistingStack } from "./stack/existing-stack.ts";

/**
 * Fetches, and finds the issue's branch, at the tip that GitHub has for it or else at the base. `lowers` are the pull
 * requests that it builds on or is to build on, as they are now.
 */
export async function findBranch(
  spec: JobSpec,
  snapshot: RepoSnapshot,
  history: readonly Job[],
  repo: RepoRuntime,
): Promise<{ branch: Branch; lowers: StackMember[] }> {
  const { mirror, github, config } = repo;
  const issue = snapshot.issues.find(({ number }) => number === spec.issue);
  const pull = snapshot.pulls.find((it) => it.issue === spec.issue);
  const last = history.at(-1);
  const stack = findKnownStack(spec.issue, snapshot, last);
  // Read before the fetch, so that the base has each one that is merged.
  const members = await readStackMembers(github, repo, [...numbersOf(stack?.below), ...(spec.buildsOn ?? [])]);
  const base = (pull ?? members.find(({ number }) => spec.buildsOn?.includes(number)))?.base ?? config.base;
  const fetched = await inRepoScope(() => fetchMirror(mirror, { base }));
  // GitHub shows a push on its pull request late.
  const lowers = members.map((it) => ({
    ...it,
    head: (it.state === "OPEN" && fetched.branches.get(it.branch)) || it.head,
  }));
  for (const lower of lowers) await ensurePullFetched(mirror, lower);

  const finished = [
    ...(issue?.pulls ?? []).filter((it) => it.state !== "OPEN" && !it.isCrossRepository).map(({ branch }) => branch),
    ...history.filter(({ branch }) => branch.pull).map(({ branch }) => branch.name),
  ];
  const onRemote = [...fetched.branches.keys()];
  const choice = { issue: spec.issue, title: spec.title, last: last?.branch.name ?? null, onRemote, finished };
  const branch = await withExistingStack(branchAt(pull?.branch ?? planBranch(choice), fetched, pull), stack, repo);
  // Saved work with no pull request is left behind if it holds commits that the owner has dropped since.
  const isResumed = !pull && stack && (branch.below || branch.name === last?.branch.name);
  if (!isResumed || !(await findLoss(withStack(branch, stack), lowers, mirror))) return { branch, lowers };
  return {
    branch: branchAt(planBranch({ ...choice, finished: [...onRemote, ...finished, branch.name] }), fetched),
    lowers,
  };
}

function branchAt(name: string, { base, baseSha, branches }: Fetched, pull?: PullView): Branch {
  const tip = branches.get(name) ?? null;
  if (pull && !tip) throw new Error(`The branch ${name} is not on the remote.`);
  return {
    name,
    pull: pull ? { number: pull.number, url: pull.url } : null,
    target: { name: base, sha: baseSha },
    start: baseSha,
    diffBase: baseSha,
    startTip: tip,
    builtOn: tip,
    head: tip ?? baseSha,
    shelved: null,
    resumesFailure: false,
    conflicts: [],
    salvaged: [],
    leftFiles: [],
    verification: null,
    pullLacksPass: pull !== undefined && lacksVerification(pull.body),
    wasRewritten: false,
    change: null,
    ownChanges: [],
    pullRemaining: pull ? parseRemaining(pull.body) : [],
  };
}
