// After `verify` has passed: the old tests on the new source, and the new tests on the old source. Neither can stop a job.

import { excerptOf, notRun, type TestRun } from "../../evidence/test-runs.ts";
import type { Verification } from "../../model/branch.ts";
import type { Job } from "../../model/job.ts";
import { describeError } from "../../system/user-error.ts";
import { safeInline } from "../../text/escape.ts";
import { describeFailure } from "../../workspace/failure.ts";
import { KeptWorkspace } from "../../workspace/kept-workspace.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { makeTestCommits, type TestCommit } from "../../workspace/test-commits.ts";
import { type Checkout, type Trial, tryCommit } from "../../workspace/trials.ts";
import { withPortLock } from "./port-lock.ts";

/** What both runs share. */
interface TestRunContext {
  job: Job;
  repo: RepoRuntime;
  command: string;
  /** The commit at which the branch left the base. */
  fork: string;
  kept: KeptWorkspace;
}

/** `kept` is the workspace in which `verify` passed, or null if no run is due. */
interface PendingTestRuns {
  kept: KeptWorkspace | null;
  run(): Promise<Pick<Verification, "oldTests" | "newTests">>;
}

/** Works out which runs the job's change calls for. `checkout` is where `verify` is about to run. */
export async function prepareTestRuns(
  job: Job,
  checkout: Checkout,
  command: string,
  repo: RepoRuntime,
): Promise<PendingTestRuns> {
  const { change, head } = job.branch;
  if (!repo.config.review.old_tests || change?.head !== head) return { kept: null, run: async () => ({}) };
  const commits = await makeTestCommits(repo, change, command).catch((error: unknown) => failureOf(error, repo));
  if ("kind" in commits) return { kept: null, run: async () => ({ oldTests: commits }) };
  const context = { job, repo, command, fork: change.fork, kept: new KeptWorkspace(repo, checkout) };
  const orNotRun = (run: Promise<TestRun | undefined>): Promise<TestRun | undefined> =>
    run.catch((error: unknown) => failureOf(error, repo));
  return {
    kept: commits.oldTests.sha || commits.newTests.sha ? context.kept : null,
    run: async () => ({
      oldTests: await orNotRun(runOldTests(commits.oldTests, context)),
      newTests: await orNotRun(runNewTests(commits.newTests, context)),
    }),
  };
}

async function runOldTests(commit: TestCommit, context: TestRunContext): Promise<TestRun | undefined> {
  const result = commit.sha ? await judgeOldTests(commit.sha, commit, context) : undefined;
  return commit.doubt && (!result || result.kind === "passed") ? notRun(commit.doubt) : result;
}

async function judgeOldTests(sha: string, commit: TestCommit, context: TestRunContext): Promise<TestRun> {
  const { repo, fork } = context;
  const [reused, first] = await withPortLock("verify", repo, async () => {
    const inKept = await tryKept("old-tests", sha, commit, context);
    return [inKept !== null, inKept ?? (await tryFresh("old-tests", sha, context))] as const;
  });
  if (first.kind !== "failed") return first;
  // A failure is believed only if it repeats in a fresh workspace, with no other job on the ports, and the base passes.
  return withPortLock("exclusive", repo, async () => {
    const second = await tryFresh("old-tests", sha, context);
    // A failure in the kept workspace may have come from what the first `verify` left there.
    if (second.kind === "passed" && !reused) return notRun("they failed once, and then passed", first.output);
    if (second.kind !== "failed") return second;
    const onBase = await tryFresh("base", fork, context);
    if (onBase.kind === "passed") return second;
    const why = onBase.kind === "failed" ? "they fail on the base too" : `they fail, and on the base ${onBase.detail}`;
    return notRun(why, second.output);
  });
}

async function runNewTests(commit: TestCommit, context: TestRunContext): Promise<TestRun | undefined> {
  const { sha, doubt } = commit;
  if (doubt) return notRun(doubt);
  if (!sha) return undefined;
  return withPortLock("verify", context.repo, async () => {
    const reused = await tryKept("new-tests", sha, commit, context);
    // A pass is believed only in a fresh workspace: `setup` may have installed the new source among the dependencies.
    return reused && reused.kind !== "passed" ? reused : tryFresh("new-tests", sha, context);
  });
}

async function tryKept(
  name: string,
  sha: string,
  { hasSameSetup }: TestCommit,
  { job, command, kept }: TestRunContext,
): Promise<TestRun | null> {
  const trial = hasSameSetup ? await kept.tryAnother(sha, command, `${job.id}-${name}`) : null;
  return trial && resultOf(trial);
}

async function tryFresh(name: string, start: string, { job, repo, command }: TestRunContext): Promise<TestRun> {
  const checkout = { name: `${job.id}-${name}`, branch: job.branch.name, start, base: job.branch.target };
  return resultOf(await tryCommit(repo, checkout, command));
}

function resultOf(trial: Trial): TestRun {
  if (trial.kind === "passed") return { kind: "passed", detail: "", output: "" };
  const [detail, output] = [describeFailure(trial.failure), excerptOf(trial.failure.output)];
  if (trial.kind === "not-run") return notRun(`\`${trial.failure.key}\` failed (${detail})`, output);
  return trial.failure.kind === "timeout" ? notRun("`verify` timed out", output) : { kind: "failed", detail, output };
}

function failureOf(error: unknown, { signal, secrets }: RepoRuntime): TestRun {
  // The stage is repeated at the next start.
  if (signal.aborted) throw error;
  return notRun(safeInline(secrets.redact(describeError(error)), 200).replace(/\.$/, ""));
}
