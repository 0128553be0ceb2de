import { hasPushed, hasUnpushed, verificationOf } from "../model/branch.ts";
import { listPartsLeft } from "../model/claims.ts";
import type { NightEvent } from "../model/event.ts";
import { blockedOf, denialsOf, type Job, reportOf, unwrittenFilesOf } from "../model/job.ts";
import type { Outcome, StopCause } from "../model/outcome.ts";
import { numbersOf } from "../model/stack.ts";
import { renderBlockedCauses } from "../sandbox/render-blocked.ts";
import { inlineCode, literalLine, safeInline } from "../text/escape.ts";
import { markdownToText } from "../text/parse.ts";
import { renderSome } from "../text/plain-text.ts";
import { renderAskedBriefly } from "./render-comments.ts";
import { renderBaseFails, renderDenial, renderReason } from "./render-outcome.ts";
import { renderWhatWasDone } from "./render-revision.ts";
import { renderNumbers } from "./stack-note.ts";

/** `link` is the comment with which the job ended, if it has one. `mirror` is the folder that keeps its commits. */
export function renderJobEvent(
  job: Job,
  outcome: Outcome,
  where: { isPrivate: boolean; link: string | null; mirror: string },
): NightEvent {
  const kept =
    hasUnpushed(job.branch) &&
    `The commits are kept as ${inlineCode(job.branch.head.slice(0, 12))} in ${inlineCode(where.mirror)}.`;
  const unwritten = unwrittenFilesOf(job).map((file) => inlineCode(file, 60));
  return {
    repo: job.spec.repo,
    isPrivate: where.isPrivate,
    number: job.spec.kind === "revise" && job.branch.pull ? job.branch.pull.number : job.spec.issue,
    title: job.spec.title,
    ...headline(job, outcome, where.link),
    notes: [
      outcome.kind === "interrupted" ? kept && "The work is saved, and will be resumed." : kept,
      unwritten.length > 0 && `Claude Code refused to write ${renderSome(unwritten)}.`,
      ...renderBlockedCauses(blockedOf(job)).map((cause) => `During the job, ${cause}.`),
      job.branch.leftFiles.length > 0 &&
        `Not committed: ${job.branch.leftFiles
          .slice(0, 3)
          .map(({ path }) => inlineCode(path, 60))
          .join(", ")}${job.branch.leftFiles.length > 3 ? " and more" : ""}.`,
      job.sessions.length > 0 &&
        job.briefing.leftOut.length > 0 &&
        `Kept from the agent: ${job.briefing.leftOut.join("; ")}.`,
    ].filter((note) => note !== false),
    advice: denialsOf(job)
      .flatMap((denial) => (denial.rule ? { id: denial.rule, text: `Denied ${renderDenial(denial)}.` } : []))
      .slice(0, 3),
  };
}

const TOLD_BY_THE_AGENT: StopCause[] = ["blocked", "no-change", "no-commits"];

type Headline = Pick<NightEvent, "kind" | "link" | "text">;

function headline(job: Job, outcome: Outcome, url: string | null): Headline {
  const linkTo = (label: string): NightEvent["link"] => (url ? { label, url } : null);
  switch (outcome.kind) {
    case "finished":
      return finishedHeadline(job, linkTo("details"));
    case "asked":
      return { kind: "asked", link: linkTo("question"), text: renderQuestionEntry(outcome) };
    case "interrupted":
    case "not-started":
    case "withdrawn":
      return { kind: "paused", link: null, text: renderReason(outcome) };
    case "stopped":
      return { kind: "attention", link: linkTo("details"), text: renderStopEntry(job, outcome) };
    case "withheld":
    case "refused":
    case "stuck":
      return { kind: "attention", link: linkTo("details"), text: renderReason(outcome) };
  }
}

/** An entry of the digest is one paragraph, so a list in the question becomes lines of text. */
function renderQuestionEntry(outcome: Extract<Outcome, { kind: "asked" }>): string {
  const lines = markdownToText(renderAskedBriefly(outcome, 400)).split("\n");
  const advice = outcome.recommendation && `Recommended: ${safeInline(outcome.recommendation, 300)}`;
  return [...lines.map((line) => literalLine(line, 400)), advice].filter(Boolean).join("\n");
}

/** "The agent is blocked" alone would send the owner to the issue to learn why. */
function renderStopEntry(job: Job, outcome: Extract<Outcome, { kind: "stopped" }>): string {
  const why = TOLD_BY_THE_AGENT.includes(outcome.cause)
    ? reportOf(job)?.summary
    : outcome.detail.trim().split("\n").at(-1);
  return `${renderReason(outcome)} ${why ? safeInline(why, 300) : ""}`.trim();
}

function finishedHeadline(job: Job, details: NightEvent["link"]): Headline {
  const verification = verificationOf(job.branch);
  const result = verification?.kind;
  const caveat = {
    passed: verification?.isFlaky ? "`verify` is flaky: it failed at first, and then passed." : "",
    failed: "Verification failed.",
    "base-fails": renderBaseFails(verification ?? {}),
    none: "Not verified.",
  }[result ?? "none"];
  if (job.spec.feedback) {
    const done = renderWhatWasDone(job, job.spec.feedback);
    return {
      kind: result === "failed" ? "attention" : "revised",
      link: details,
      text: `${done.charAt(0).toUpperCase()}${done.slice(1)}. ${hasPushed(job.branch) || verification ? caveat : ""}`.trim(),
    };
  }
  const link = job.branch.pull && { label: `PR #${job.branch.pull.number}`, url: job.branch.pull.url };
  const isPart = listPartsLeft(job).length > 0;
  const { below } = job.branch;
  const stacked = below && `It builds on ${renderNumbers(numbersOf(below), job.spec.repo)}.`;
  const text = [stacked, isPart && "It does only part of the issue, which stays open.", caveat]
    .filter(Boolean)
    .join(" ");
  return { kind: result === "failed" ? "attention" : "opened", link, text };
}
