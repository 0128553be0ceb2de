import type { NightEvent } from "../model/event.ts";
import { hasUnpushed, type Job, type Outcome, verificationOf } from "../model/job.ts";
import { inlineCode, safeInline } from "../text/escape.ts";
import { renderDenial, renderReason } from "./render-outcome.ts";
import { hasPushed, renderWhatWasDone } from "./render-revision.ts";

/** `link` is the comment with which the job ended, if it has one. `mirror` is the folder that keeps its commits. */
export function renderJobEvent(
  job: Job,
  outcome: Outcome,
  where: { isPrivate: boolean; link: string | null; mirror: string },
): NightEvent {
  const kept =
    hasUnpushed(job) && `The commits are kept as ${inlineCode(job.head.slice(0, 12))} in ${inlineCode(where.mirror)}.`;
  return {
    repo: job.repo,
    isPrivate: where.isPrivate,
    number: job.kind === "revise" && job.pull ? job.pull.number : job.issue,
    title: job.title,
    ...headline(job, outcome, where.link),
    notes: [
      outcome.kind === "interrupted" ? kept && "The work is saved, and will be resumed." : kept,
      ...job.denials
        .filter(({ rule }) => rule)
        .slice(0, 3)
        .map((denial) => `Denied ${renderDenial(denial)}.`),
      job.leftFiles.length > 0 &&
        `Not committed: ${job.leftFiles
          .slice(0, 3)
          .map(({ path }) => inlineCode(path, 60))
          .join(", ")}${job.leftFiles.length > 3 ? " and more" : ""}.`,
      job.leftOut.length > 0 && `Kept from the agent: ${job.leftOut.join("; ")}.`,
    ].filter((note) => note !== false),
  };
}

function headline(job: Job, outcome: Outcome, url: string | null): Pick<NightEvent, "kind" | "link" | "text"> {
  const linkTo = (label: string): NightEvent["link"] => (url ? { label, url } : null);
  switch (outcome.kind) {
    case "finished":
      return finishedHeadline(job, linkTo("details"));
    case "asked":
      return { kind: "asked", link: linkTo("question"), text: safeInline(outcome.question, 300) };
    case "interrupted":
    case "not-started":
    case "withdrawn":
      return { kind: "paused", link: null, text: renderReason(outcome) };
    case "stopped":
    case "withheld":
    case "refused":
      return { kind: "attention", link: linkTo("details"), text: renderReason(outcome) };
  }
}

function finishedHeadline(job: Job, details: NightEvent["link"]): Pick<NightEvent, "kind" | "link" | "text"> {
  const result = verificationOf(job)?.kind;
  const caveat = {
    passed: "",
    failed: "Verification failed.",
    "base-fails": "Not verified: the base fails too.",
    none: "Not verified.",
  }[result ?? "none"];
  if (job.feedback) {
    const done = renderWhatWasDone(job, job.feedback);
    return {
      kind: result === "failed" ? "attention" : "revised",
      link: details,
      text: `${done.charAt(0).toUpperCase()}${done.slice(1)}. ${hasPushed(job) ? caveat : ""}`.trim(),
    };
  }
  const link = job.pull && { label: `PR #${job.pull.number}`, url: job.pull.url };
  return { kind: result === "failed" ? "attention" : "opened", link, text: caveat };
}
