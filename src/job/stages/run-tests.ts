// After `verify` has passed: the old tests on the new source, and the new tests on the old source. Neither can stop a job.

import { notRun, type TestRun } from "../../evidence/test-runs.ts";
import type { Verification } from "../../model/branch.ts";
import type { Job } from "../../model/job.ts";
import { describeError } from "../../system/user-error.ts";
import { safeInline } from "../../text/escape.ts";
import { tail } from "../../text/plain-text.ts";
import { KeptWorkspace } from "../../workspace/kept-workspace.ts";
import {
  type Checkout,
  describeFailure,
  type RepoRuntime,
  type Trial,
  tryCommit,
} from "../../workspace/repo-runtime.ts";
import { makeTestCommits, type TestCommit } from "../../workspace/test-commits.ts";
import { withPortLock } from "./port-lock.ts";

const INLINE = "they stand inside source files";
const KEPT_OUTPUT = 4000;

/** What both runs share. */
interface Setting {
  job: Job;
  repo: RepoRuntime;
  command: string;
  /** The commit at which the branch left the base. */
  fork: string;
  kept: KeptWorkspace;
}

/** `kept` is the workspace in which `verify` passed, or null if no run is due. */
interface TestRunner {
  kept: KeptWorkspace | null;
  run(): Promise<Pick<Verification, "oldTests" | "newTests">>;
}

/** Works out which runs the job's change calls for. `checkout` is where `verify` is about to run. */
export async function prepareTestRuns(
  job: Job,
  checkout: Checkout,
  command: string,
  repo: RepoRuntime,
): Promise<TestRunner> {
  const { change, head } = job.branch;
  if (!repo.config.review.old_tests || change?.head !== head) return { kept: null, run: async () => ({}) };
  const commits = await makeTestCommits(repo, change, command).catch((error: unknown) => failureOf(error, repo));
  if ("kind" in commits) return { kept: null, run: async () => ({ oldTests: commits }) };
  const setting = { job, repo, command, fork: change.fork, kept: new KeptWorkspace(repo, checkout) };
  const guarded = (run: Promise<TestRun | undefined>): Promise<TestRun | undefined> =>
    run.catch((error: unknown) => failureOf(error, repo));
  return {
    kept: commits.oldTests.sha || commits.newTests.sha ? setting.kept : null,
    run: async () => ({
      oldTests: await guarded(runOldTests(commits.oldTests, setting)),
      newTests: await guarded(runNewTests(commits.newTests, setting)),
    }),
  };
}

async function runOldTests(commit: TestCommit, setting: Setting): Promise<TestRun | undefined> {
  const { sha, hasInlineTests } = commit;
  const unswapped = hasInlineTests ? notRun(INLINE) : undefined;
  if (!sha) return unswapped;
  const { repo, fork } = setting;
  const first = await tryOnce("old-tests", sha, commit, setting);
  if (first.kind !== "failed") return first.kind === "passed" && unswapped ? unswapped : first;
  // A failure is believed only if it repeats in a fresh workspace, with no other job on the ports, and the base passes.
  return withPortLock("exclusive", repo.id, async () => {
    const second = await tryFresh("old-tests", sha, setting);
    if (second.kind === "passed") return notRun("they failed once, and then passed", first.output);
    if (second.kind === "not-run" || (await tryFresh("base", fork, setting)).kind === "passed") return second;
    return notRun("they do not pass on the base either", second.output);
  });
}

async function runNewTests(commit: TestCommit, setting: Setting): Promise<TestRun | undefined> {
  const { sha, hasInlineTests } = commit;
  // Putting the old source back would take these tests away, and the others could then pass for all of them.
  if (hasInlineTests) return notRun(INLINE);
  if (!sha) return undefined;
  return withPortLock("verify", setting.repo.id, async () => {
    const reused = await tryKept("new-tests", sha, commit, setting);
    // A pass is believed only in a fresh workspace: `setup` may have installed the new source among the dependencies.
    return reused && reused.kind !== "passed" ? reused : tryFresh("new-tests", sha, setting);
  });
}

function tryOnce(name: string, sha: string, commit: TestCommit, setting: Setting): Promise<TestRun> {
  return withPortLock(
    "verify",
    setting.repo.id,
    async () => (await tryKept(name, sha, commit, setting)) ?? tryFresh(name, sha, setting),
  );
}

async function tryKept(
  name: string,
  sha: string,
  { hasSameSetup }: TestCommit,
  { job, command, kept }: Setting,
): Promise<TestRun | null> {
  const trial = hasSameSetup ? await kept.tryAnother(sha, command, `${job.id}-${name}`) : null;
  return trial && resultOf(trial);
}

async function tryFresh(name: string, start: string, { job, repo, command }: Setting): Promise<TestRun> {
  const checkout = { name: `${job.id}-${name}`, branch: job.branch.name, start, base: job.branch.target };
  return resultOf(await tryCommit(repo, checkout, command));
}

function resultOf(trial: Trial): TestRun {
  if (trial.kind === "passed") return { kind: "passed", detail: "", output: "" };
  const [detail, output] = [describeFailure(trial.failure), tail(trial.failure.output, KEPT_OUTPUT)];
  if (trial.kind === "not-run") return notRun(`\`setup\` failed (${detail})`, output);
  return trial.failure.kind === "timeout" ? notRun("`verify` timed out", output) : { kind: "failed", detail, output };
}

function failureOf(error: unknown, { signal, secrets }: RepoRuntime): TestRun {
  // The stage is repeated at the next start.
  if (signal.aborted) throw error;
  return notRun(safeInline(secrets.redact(describeError(error)), 200).replace(/\.$/, ""));
}
