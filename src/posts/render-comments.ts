import type { LabelNames } from "../config/config.ts";
import { hasUnpushed, hasUnpushedFailure, type Job, type Outcome, verificationOf } from "../model/job.ts";
import { collapsed, inlineCode, outputBlock, paragraphs, quoted, safeInline, safeMarkdown } from "../text/escape.ts";
import { tail } from "../text/plain-text.ts";
import {
  renderDenial,
  renderLeft,
  renderList,
  renderReason,
  renderSpent,
  renderVerification,
} from "./render-outcome.ts";

const SUMMARY_LIMIT = 30_000;
const NOT_SECRET =
  "If it is a harmless value from `copy`, `setup_read` or `setup_env`, list its name under the repo's `not_secret`.";

export function renderSummary({ report }: Job, limit = SUMMARY_LIMIT): string {
  return safeMarkdown(report?.summary ?? "", limit);
}

/** What the repair attempt said, under a heading that the verification decides. */
export function renderRepair(job: Job): string | null {
  const heading =
    verificationOf(job)?.kind === "passed" ? "Repaired after a failed verification" : "The repair attempt said";
  return job.repair ? `**${heading}:** ${safeInline(job.repair, 1000)}` : null;
}

/** The comment that parks an issue or a pull request: what happened, where the work is, and how to go on. */
export function renderParking(job: Job, outcome: Outcome, place: { url: string; labels: LabelNames }): string {
  return paragraphs(
    outcome.kind === "asked" ? renderQuestion(job, outcome) : renderStop(job, outcome),
    renderList("Denied commands", job.denials.map(renderDenial)),
    renderList("Not committed", job.leftFiles.map(renderLeft)),
    renderWhereabouts(job, outcome, place.url),
    renderRelease(job, outcome, place.labels),
    job.spent.ms > 0 && `<sub>${renderSpent(job.spent)}</sub>`,
  );
}

function renderQuestion(job: Job, { question, recommendation }: Extract<Outcome, { kind: "asked" }>): string {
  const summary = job.report?.summary.trim() !== question.trim() && renderSummary(job, 15_000);
  return paragraphs(
    `❓ **Question**\n\n${safeMarkdown(question, 10_000)}`,
    recommendation && `**Recommended**\n\n${safeMarkdown(recommendation, 5000)}`,
    summary && collapsed("So far", summary),
    hasUnpushedFailure(job) && renderVerification(verificationOf(job)),
  );
}

function renderStop(job: Job, outcome: Outcome): string {
  if (outcome.kind === "finished") {
    return paragraphs(`⚠️ **#${job.pull?.number} is not ready to merge.**`, renderVerification(verificationOf(job)));
  }
  const summary = outcome.kind !== "withheld" && renderSummary(job, 15_000);
  const detail = outcome.kind === "stopped" && outcome.detail.trim();
  return paragraphs(
    `⚠️ ${renderReason(outcome)}`,
    outcome.kind === "withheld" && outcome.findings.some((it) => it.includes("token or password")) && NOT_SECRET,
    summary && quoted(summary),
    detail && outputBlock(tail(detail, 2000)),
    outcome.kind === "stopped" &&
      outcome.cause === "verify" &&
      paragraphs(renderVerification(verificationOf(job)), renderRepair(job)),
  );
}

function renderWhereabouts(job: Job, outcome: Outcome, repoUrl: string): string | null {
  if (hasUnpushed(job))
    return `The work is kept on ralph's machine, as commit ${inlineCode(job.head.slice(0, 12))} in its mirror.`;
  if (!job.builtOn || job.kind === "revise" || outcome.kind === "finished") return null;
  const compare = `${repoUrl}/compare/${encodeURI(job.base.name).replace(/[()#]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)}...${job.branch}`;
  return `The work so far is on [${job.branch}](${compare}).`;
}

function renderRelease(job: Job, outcome: Outcome, labels: LabelNames): string {
  const [ready, backlog] = [inlineCode(labels.ready), inlineCode(labels.backlog)];
  const onIssue = job.kind === "implement";
  const others = onIssue ? ` Leave the label on, or swap it for ${ready}; ${backlog} keeps it parked.` : "";
  if (outcome.kind === "asked") {
    return (
      (outcome.recommendation
        ? "Reply **yes** or react with 👍 to accept, or reply with your own answer."
        : "Reply with your answer, and ralph goes on.") + others
    );
  }
  if (outcome.kind !== "refused") return `Reply here, and ralph tries again.${others}`;
  if (job.attempts > 0) return `Once that is mended, reply here, and ralph retries only the push.${others}`;
  return `Reply here to tell the agent what to change.${onIssue ? ` Applying ${ready} retries only the push.` : ""}`;
}
