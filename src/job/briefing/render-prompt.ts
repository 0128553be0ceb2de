import prettyMs from "pretty-ms";
import type { RepoConfig } from "../../config/config.ts";
import { type Branch, hasUnpushed, stackOf } from "../../model/branch.ts";
import { MOST_PICTURES } from "../../model/claims.ts";
import { type Job, outcomeOf, type Role, reportOf, type Spent, standingOutcome } from "../../model/job.ts";
import { numbersOf } from "../../model/stack.ts";
import { renderReason } from "../../posts/render-outcome.ts";
import { renderNumbers } from "../../posts/stack-note.ts";
import { renderSandboxRules } from "../../sandbox/render-rules.ts";
import { bullets, fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { dollars, truncate } from "../../text/plain-text.ts";
import { describeFailure, type Failure } from "../../workspace/failure.ts";
import type { Prompts } from "./prompts.ts";
import { isReadOnly, ROLES } from "./roles.ts";

interface PromptParts {
  job: Job;
  prompts: Prompts;
  config: RepoConfig;
  role: Role;
  budgetLeft: Spent;
  /** Set when `setup` or `start` passes on the base, and fails on this branch. */
  setupFailure: Failure | null;
  /** The processes that `setup` left running. */
  leftRunning: string[];
  /** What the role adds between the facts of the job and the briefing. */
  context: string | undefined;
  /** The folder in which the agent may save screenshots. */
  pictures: string | null;
}

/** Instructions first, then the facts, then other people's text. */
export function renderPrompt(parts: PromptParts): string {
  const { job, prompts, role, budgetLeft, setupFailure, context } = parts;
  return paragraphs(
    prompts[ROLES[role.kind].promptName],
    !isReadOnly(role) && prompts.unattended,
    prompts.instructions && `## The owner's instructions\n\n${prompts.instructions}`,
    "## This job",
    bullets([
      `Repository ${job.spec.repo}, on the branch ${inlineCode(job.branch.name)}. The base is ${inlineCode(job.branch.target.name)}.`,
      ...renderStackFacts(job.branch),
      `You have ${prettyMs(budgetLeft.ms, { verbose: true, unitCount: 2, secondsDecimalDigits: 0 })} and ${dollars(budgetLeft.usd)}.`,
      ...(standingOutcome(role) || job.spec.kind === "revise" || job.spec.maySplit ? [] : ["Do not split this issue."]),
      ...(isReadOnly(role) ? [] : renderWorkFacts(parts)),
    ]),
    setupFailure &&
      paragraphs(
        `## ${inlineCode(setupFailure.command)} fails on this branch, and not on the base`,
        `Mend that first (${describeFailure(setupFailure)}).`,
        fenced(setupFailure.output),
      ),
    context,
    job.briefing.text,
  );
}

function renderStackFacts(branch: Branch): string[] {
  const stack = branch.incoming ? branch.incoming.stack : stackOf(branch);
  if (!stack) return [];
  const below = renderNumbers(numbersOf(stack.below));
  return [
    `The branch builds on ${below}, not merged yet, whose work is in your checkout. This pull request's own change is what follows commit ${stack.from.slice(0, 12)}. Describe only that.`,
  ];
}

function renderWorkFacts({ job, config, setupFailure, leftRunning, pictures }: PromptParts): string[] {
  const { setup, start, verify, review } = config;
  const { pull, pullRemaining } = job.branch;
  const howToUpdate = job.spec.feedback
    ? "Give `remaining` only if you change that, as the whole new list. An empty one says that all is done."
    : "List in `remaining` all that is still not done. Without it, the pull request closes the issue.";
  return [
    ...renderSandboxRules(config),
    setup && setupFailure?.key !== "setup" && `${inlineCode(setup, 1000)} has been run.`,
    leftRunning.length > 0 && `What it left running was ended: ${inlineCode(leftRunning.join(", "))}.`,
    start &&
      !setupFailure &&
      `${inlineCode(start, 1000)} has been run, and its services are up. git ignores the files that it created.`,
    verify && `Afterwards ralph runs ${inlineCode(verify, 1000)} on a fresh checkout of your last commit.`,
    pictures && `To show up to ${MOST_PICTURES} screenshots, save them in ${pictures} and name them in \`pictures\`.`,
    job.spec.feedback && !review.lessons && "Lessons are switched off here: report none, and promise none.",
    review.labels.length > 0 && `You may give the pull request these \`labels\`: ${JSON.stringify(review.labels)}.`,
    pullRemaining.length > 0 && `#${pull?.number} does only part of the issue, and lists what is left. ${howToUpdate}`,
  ].filter((fact) => typeof fact === "string");
}

/** What the last job on the branch left for this one. */
export function renderHandover(last: Job | undefined, branch: Branch): string | null {
  const outcome = last && outcomeOf(last);
  const notes = last && reportOf(last)?.notes;
  const hasCommits = branch.head !== branch.start;
  if (!hasCommits && !notes && (!outcome || outcome.kind === "finished")) return null;
  return paragraphs(
    "## Earlier work",
    hasCommits && "The branch already has commits. Read `git log` and build on them.",
    hasUnpushed(branch) && "Some were never pushed, and will be pushed with yours: finish them, or revert them.",
    outcome && outcome.kind !== "finished" && `How the last job ended:\n${fenced(renderReason(outcome))}`,
    notes && `Its notes:\n${fenced(truncate(notes, 10_000))}`,
  );
}
