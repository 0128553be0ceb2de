import prettyMs from "pretty-ms";
import type { RepoConfig } from "../../config/config.ts";
import { type Branch, hasUnpushed } from "../../model/branch.ts";
import { type Job, outcomeOf, type Role, reportOf, type Spent } from "../../model/job.ts";
import { renderReason } from "../../posts/render-outcome.ts";
import { bullets, fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { dollars, truncate } from "../../text/plain-text.ts";
import type { Failure } from "../../workspace/repo-runtime.ts";
import type { Prompts } from "./prompts.ts";
import { ROLES } from "./roles.ts";

interface PromptParts {
  job: Job;
  prompts: Prompts;
  config: RepoConfig;
  role: Role;
  remaining: Spent;
  /** Set when setup passes on the base, and fails on this branch. */
  setupFailure: Failure | null;
}

/** Instructions first, then the facts, then other people's text. */
export function renderPrompt({ job, prompts, config, role, remaining, setupFailure }: PromptParts): string {
  const { promptName, renderContext } = ROLES[role.kind];
  return paragraphs(
    prompts[promptName],
    prompts.unattended,
    prompts.instructions && `## The owner's instructions\n\n${prompts.instructions}`,
    "## This job",
    bullets([
      `Repository ${job.spec.repo}, on the branch ${inlineCode(job.branch.name)}. The base is ${inlineCode(job.branch.target.name)}.`,
      `You have ${prettyMs(remaining.ms, { verbose: true, unitCount: 2, secondsDecimalDigits: 0 })} and ${dollars(remaining.usd)}.`,
      ...(config.setup && !setupFailure ? [`${inlineCode(config.setup, 1000)} has been run.`] : []),
      ...(config.verify
        ? [`Afterwards ralph runs ${inlineCode(config.verify, 1000)} on a fresh checkout of your last commit.`]
        : []),
    ]),
    setupFailure &&
      paragraphs(
        `## ${inlineCode(setupFailure.command)} fails on this branch, and not on the base`,
        "Mend that first.",
        fenced(setupFailure.output),
      ),
    renderContext?.(job),
    job.briefing.text,
  );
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
