import type { ProcessContext } from "../../../config/context.ts";
import { isTransient } from "../../../git/remote.ts";
import { GitError } from "../../../git/run-git.ts";
import { connect } from "../../../github/connections.ts";
import { hasStatus, isUncertain, RateLimitError } from "../../../github/errors.ts";
import type { RepoListing } from "../../../observe/poll-repos.ts";
import { describeError } from "../../../system/user-error.ts";
import { fetchMirror } from "../../../workspace/mirror.ts";
import { openRepo, type RepoRuntime } from "../../../workspace/repo-runtime.ts";
import { type Check, failure, ok } from "../../check.ts";
import { cleanUp, type Opened } from "./clean-up.ts";
import { rehearsalBranch } from "./marks.ts";
import * as steps from "./steps.ts";

interface Rehearsal {
  repo: RepoRuntime;
  hasSignKey: boolean;
  report(check: Check): void;
}

/** Plays one small job with no model, reports each step, and closes what it opened however the steps end. */
export async function rehearse(
  context: ProcessContext,
  listing: RepoListing,
  report: Rehearsal["report"],
): Promise<void> {
  const repo = await openRepo(context, listing, listing.github);
  // Ctrl-C ends the requests of the steps at once. This connection lasts some seconds longer.
  const { github } = (await connect({ ...context, signal: context.deadline }))(listing.config.name);
  const opened: Opened = { issues: [], pulls: [] };
  try {
    await play({ repo, hasSignKey: repo.signKey !== null, report }, opened);
  } finally {
    for await (const check of cleanUp({ ...repo, github }, opened)) report(check);
  }
}

/** A step that fails holds back only those that need its result. */
async function play(rehearsal: Rehearsal, opened: Opened): Promise<void> {
  const { repo } = rehearsal;
  const step = stepRunner(rehearsal);
  const issue = await step("issue", "write access to Issues", async () => {
    const filed = await steps.fileIssue(repo);
    opened.issues.push(filed.number);
    await steps.readIssueBack(repo, filed);
    return [`filed ${filed.url}`, filed];
  });
  if (!issue) return;
  await step("label", "write access to Issues", async () => {
    await steps.labelIssue(repo, issue);
    return [`applied and removed \`${repo.labels.backlog}\``];
  });
  await playPull(rehearsal, issue.number, opened);
  const comment = await step("comment", "write access to Issues", async () => [
    "posted and edited one",
    await steps.commentOnIssue(repo, issue),
  ]);
  if (!comment) return;
  await step("reaction", "write access to Issues", async () => {
    await steps.react(repo, comment);
    return ["put 👀 on the comment"];
  });
}

async function playPull(rehearsal: Rehearsal, issue: number, opened: Opened): Promise<void> {
  const { repo, hasSignKey } = rehearsal;
  const step = stepRunner(rehearsal);
  const pushed = await step("push", "write access to Contents", async () => {
    const { base, baseSha } = await fetchMirror(repo.mirror, { base: repo.config.base });
    return [`one commit to ${rehearsalBranch(issue)}`, { base, head: await steps.pushCommit(repo, issue, baseSha) }];
  });
  if (!pushed) return;
  if (hasSignKey) {
    await step("signature", "write access to Contents", async () => {
      await steps.requireVerified(repo, pushed.head);
      return ["GitHub shows the commit as verified"];
    });
  }
  await step("checks", "read access to Actions and Commit statuses", async () => {
    await steps.readCi(repo, pushed.head);
    return ["read the commit's checks, workflow runs and statuses"];
  });
  const pull = await step("pull request", "write access to Pull requests", async () => {
    const address = await steps.openPull(repo, issue, pushed.base);
    opened.pulls.push(address.number);
    const isDraft = await steps.readPullBack(repo, issue, address);
    return [`opened ${address.url}${isDraft ? " as a draft" : "; this repo has no drafts"}`, address];
  });
  if (!pull) return;
  await step("revision", "write access to Pull requests", async () => {
    await steps.revisePull(repo, issue, pull, pushed.head);
    await steps.commentOnPull(repo, issue, pull);
    return ["pushed again, edited the description, and commented"];
  });
}

/** `right` is what the step needs of a fine-grained token. `run` returns what to tell the owner, and its result. */
type StepRunner = <T>(
  name: string,
  right: string,
  run: () => Promise<[detail: string, result?: T]>,
) => Promise<T | undefined>;

function stepRunner({ repo, report }: Rehearsal): StepRunner {
  return async (name, right, run) => {
    repo.signal.throwIfAborted();
    try {
      const [detail, result] = await run();
      report(ok(`${repo.name} ${name}`, detail));
      return result;
    } catch (error) {
      // What was cut short has not failed.
      repo.signal.throwIfAborted();
      report(failure(`${repo.name} ${name}`, error, renderFix(error, right)));
      return undefined;
    }
  };
}

function renderFix(error: unknown, right: string): string {
  if (error instanceof RateLimitError) return "Rehearse again after that time.";
  const isOutage =
    error instanceof GitError ? error.kind === "timeout" || isTransient(error.stderr) : isUncertain(error);
  if (isOutage) return "Check the network and GitHub's status, then rehearse again.";
  if (hasStatus(error, 401)) return "The token has expired or was revoked. Replace it.";
  if (hasStatus(error, 410)) return "Switch that feature on in the repo's settings.";
  if (hasStatus(error, 403) && /SAML/.test(describeError(error)))
    return "Authorize the token for the organization's single sign-on, in the token's settings on GitHub.";
  const grant = `Give a fine-grained token ${right}, or a classic one the \`repo\` scope.`;
  const otherwise = hasStatus(error, 403, 404)
    ? "If it has that, check that the repo's settings and its organization allow this."
    : "If it has that and this fails again, report it as a bug, with the output of --json.";
  return `${grant} ${otherwise}`;
}
