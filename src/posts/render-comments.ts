import type { LabelNames } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import type { Login } from "../github/shapes.ts";
import { hasPushed, hasUnpushed, hasUnpushedFailure, stackOf, verificationOf } from "../model/branch.ts";
import { leavesParts, listPartsLeft } from "../model/claims.ts";
import {
  blockedOf,
  denialsOf,
  type Job,
  lastSessionAs,
  ownSessions,
  reportOf,
  spentOf,
  unwrittenFilesOf,
} from "../model/job.ts";
import type { Parking } from "../model/labels.ts";
import { holdsItsRepo, intendedOf, type Outcome } from "../model/outcome.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { isBot } from "../model/trust.ts";
import type { Viewer } from "../model/viewer.ts";
import {
  collapsed,
  inlineCode,
  literalTitle,
  outputBlock,
  paragraphs,
  quoted,
  safeInline,
  safeMarkdown,
} from "../text/escape.ts";
import { tail } from "../text/plain-text.ts";
import type { PostKey } from "./post.ts";
import { renderParts } from "./proposal.ts";
import { renderTestWarnings } from "./render-evidence.ts";
import {
  NO_VERIFY,
  renderBlocked,
  renderDenial,
  renderLeft,
  renderList,
  renderOwnChanges,
  renderReason,
  renderSpent,
  renderUnwritten,
  renderVerdict,
  renderVerification,
} from "./render-outcome.ts";

const SUMMARY_LIMIT = 30_000;
const NOT_SECRET =
  "If it is a harmless value from `copy`, `setup_read` or `setup_env`, list its name under the repo's `not_secret`.";

export function renderSummary(job: Job, limit = SUMMARY_LIMIT): string {
  return safeMarkdown(reportOf(job)?.summary ?? "", limit);
}

/** What the repair attempt said, under a heading that the verification decides. */
export function renderRepair(job: Job): string | null {
  const verification = verificationOf(job.branch);
  const isRepaired = verification?.kind === "passed" && !verification.isFlaky;
  const heading = isRepaired ? "Repaired after a failed verification" : "The repair attempt said";
  const report = lastSessionAs("repair", job)?.report;
  // A repair cannot park the job with a question, so one that it asks is passed on with its summary.
  const asked =
    report?.outcome === "question"
      ? [report.question, report.recommendation && `Recommended: ${report.recommendation}`]
      : [];
  const said = [...asked, report?.summary].filter(Boolean).join("\n");
  return said ? `**${heading}:** ${safeInline(said, 1000)}` : null;
}

/** The hidden data of the comment that `renderParking` words. */
export function parkingKeyOf(
  parks: Parking,
  job: Job,
  outcome: Outcome,
): Pick<PostKey, "parks" | "question" | "recommendation" | "partial" | "proposal" | "stack"> {
  if (!parks) return {};
  return {
    parks,
    ...(job.branch.builtOn && !job.branch.pull && { stack: stackOf(job.branch) ?? undefined }),
    ...(leavesParts(job, outcome) && { partial: job.branch.pull?.number }),
    ...(outcome.kind === "asked" && {
      question: renderAskedBriefly(outcome, 10_000).slice(0, 1000),
      recommendation: outcome.recommendation ? safeInline(outcome.recommendation, 300) : undefined,
      proposal: outcome.proposal?.kind,
    }),
  };
}

const LONGEST_OPENING = 200;

/** The question without the rest of its comment. That of a split lists the titles of the parts. */
export function renderAskedBriefly({ question, proposal }: Extract<Outcome, { kind: "asked" }>, limit: number): string {
  const parts = proposal?.kind === "split" ? proposal.parts : [];
  const titles = parts.map(({ number, title }) => `${number}. ${literalTitle(title, 60)}`);
  return paragraphs(safeMarkdown(withAskingFirst(question), limit), titles.join("\n"));
}

/** Only the start is shown in an alert or on the board, so a long opening goes behind the sentence that asks. */
function withAskingFirst(question: string): string {
  const mark = question.search(/\S\?[*_]*(\s|$)/);
  // Moving text out of a code fence would garble it.
  if (mark < LONGEST_OPENING || /```|~~~/.test(question)) return question;
  const end = [...question.slice(0, mark).matchAll(/(?<!\b(?:e\.g|i\.e|vs))[.!] |\n/g)].at(-1);
  const start = end ? end.index + end[0].length : 0;
  return paragraphs(question.slice(start), question.slice(0, start));
}

/** For a pull request that a further job for its issue has pushed to. */
export function renderUpdate(job: Job, caveats: readonly string[]): string {
  return paragraphs(
    hasPushed(job.branch)
      ? `🔁 Updated from #${job.spec.issue}.`
      : `🔁 Looked at again for #${job.spec.issue}. Nothing was pushed.`,
    renderSummary(job),
    hasPushed(job.branch) && renderOwnChanges(job.branch),
    renderVerdict(verificationOf(job.branch), NO_VERIFY),
    renderTestWarnings(verificationOf(job.branch)),
    ...caveats,
  );
}

/** The comment that parks an issue or a pull request: what happened, where the work is, and how to go on. */
export function renderParking(job: Job, outcome: Outcome, repo: RepoRef): string {
  const spent = spentOf(job);
  const denied = renderList("Denied commands", denialsOf(job).map(renderDenial));
  if (leavesParts(job, outcome)) {
    const hasFailed = verificationOf(job.branch)?.kind === "failed";
    return paragraphs(hasFailed && renderStop(job, outcome), renderPartsLeft(job, repo.labels));
  }
  return paragraphs(
    outcome.kind === "asked" ? renderQuestion(job, outcome) : renderStop(job, outcome),
    renderUnwritten(unwrittenFilesOf(job).map((file) => inlineCode(file))),
    renderBlocked(blockedOf(job)),
    denied && collapsed(`${denialsOf(job).length} denied`, denied),
    // A revision that pushed has named them beside its push.
    !(job.spec.feedback && hasPushed(job.branch)) && renderList("Not committed", job.branch.leftFiles.map(renderLeft)),
    renderWorkLocation(job, outcome, repo.url),
    renderHowToContinue(job, outcome, repo.labels),
    spent.ms > 0 && `<sub>${renderSpent(spent)}</sub>`,
  );
}

/** The comment that parks an issue whose pull request does only part of it. */
export function renderPartsLeft(job: Job, labels: LabelNames): string {
  return paragraphs(
    renderList(`#${job.branch.pull?.number} does only part of this. Still to do:`, listPartsLeft(job)),
    "Merging it leaves this issue open, and releases nothing that waits for it.",
    `Reply here or apply ${inlineCode(labels.ready)}, and ralph does the rest: in that pull request while it is open, or in a new one once it is merged. If the rest is not needed, close this issue after the merge.`,
  );
}

function renderQuestion(job: Job, { question, recommendation, proposal }: Extract<Outcome, { kind: "asked" }>): string {
  if (proposal?.kind === "split")
    return paragraphs(`❓ **${question}**`, renderSummary(job, 2000), renderParts(proposal.parts), "---");
  if (proposal) {
    const advice = recommendation && `**Recommended**\n\n${safeMarkdown(recommendation, 5000)}`;
    return paragraphs("📝 **Plan**", renderSummary(job, 20_000), `❓ ${safeMarkdown(question, 5000)}`, advice);
  }
  const summary = reportOf(job)?.summary.trim() !== question.trim() && renderSummary(job, 15_000);
  return paragraphs(
    `❓ **Question**\n\n${safeMarkdown(question, 10_000)}`,
    recommendation && `**Recommended**\n\n${safeMarkdown(recommendation, 5000)}`,
    summary && collapsed("So far", summary),
    hasUnpushedFailure(job.branch) && renderVerification(verificationOf(job.branch)),
  );
}

function renderStop(job: Job, outcome: Outcome): string {
  if (outcome.kind === "finished") {
    return paragraphs(
      `⚠️ **#${job.branch.pull?.number} is not ready to merge.**`,
      renderVerification(verificationOf(job.branch)),
    );
  }
  // After a dropped amend, the summary tells of what did not happen.
  const isQuotable = outcome.kind === "stopped" ? outcome.cause !== "rewritten" : outcome.kind !== "withheld";
  const summary = isQuotable && renderSummary(job, 15_000);
  const detail = outcome.kind === "stopped" && outcome.detail.trim();
  return paragraphs(
    `⚠️ ${renderReason(outcome)}${outcome.kind === "stopped" && outcome.lower ? ` That is #${outcome.lower}.` : ""}`,
    outcome.kind === "withheld" && outcome.mayBeHarmless && NOT_SECRET,
    summary && quoted(summary),
    detail && outputBlock(tail(detail, 2000)),
    outcome.kind === "stopped" &&
      outcome.cause === "verify" &&
      paragraphs(renderVerification(verificationOf(job.branch)), renderRepair(job)),
  );
}

function renderWorkLocation(job: Job, outcome: Outcome, repoUrl: string): string | null {
  if (hasUnpushed(job.branch))
    return `The work is kept on ralph's machine, as commit ${inlineCode(job.branch.head.slice(0, 12))} in its mirror.`;
  if (!job.branch.builtOn || job.spec.kind === "revise" || outcome.kind === "finished") return null;
  const compare = `${repoUrl}/compare/${encodeURI(stackOf(job.branch)?.from ?? job.branch.target.name).replace(/[()#]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)}...${job.branch.name}`;
  return `The work so far is on [${job.branch.name}](${compare}).`;
}

function renderHowToContinue(job: Job, outcome: Outcome, labels: LabelNames): string {
  const [ready, backlog] = [inlineCode(labels.ready), inlineCode(labels.backlog)];
  const onIssue = job.spec.kind === "implement";
  const others = onIssue ? ` You need not change a label. To put it off, apply ${backlog}.` : "";
  if (outcome.kind === "asked" && outcome.proposal) {
    const effect =
      outcome.proposal.kind === "split" ? `files these as they stand here, labelled ${ready}` : "starts the work";
    return `React with 👍, reply **yes** or apply ${ready}, and ralph ${effect}. Any other reply goes back to the agent.`;
  }
  if (outcome.kind === "asked") {
    return (
      (outcome.recommendation
        ? "Reply **yes** or react with 👍 to accept, or reply with your own answer."
        : "Reply with your answer, and ralph goes on.") + others
    );
  }
  if (outcome.kind === "stopped" && outcome.cause === "removed-commits") {
    return job.branch.pull
      ? `Move its own commits to the new base with \`git rebase --onto\`; a plain rebase keeps the removed ones. Or close the pull request and apply ${ready} to #${job.spec.issue} to start again from the base.`
      : `Delete the branch to start again from the base, or move its own commits there with \`git rebase --onto\`. Then reply here.${others}`;
  }
  if (outcome.kind === "stopped" && outcome.lower)
    return `Apply ${ready} to #${job.spec.issue}, and ralph closes this pull request and builds that issue again without those commits. If the label is already there, take it off first. The issue still waits for its \`After\` lines, so remove any that no longer holds.`;
  if (outcome.kind === "stopped" && outcome.cause === "lower-reverted")
    return `Reply to have the agent resolve that. Or close this pull request and apply ${ready} to #${job.spec.issue}, to start again from the base.`;
  if (outcome.kind === "stopped" && outcome.cause === "cannot-rebuild")
    return `Reply here, and ralph starts again without that work.${others}`;
  if (!intendedOf(outcome)) return `Reply here, and ralph tries again.${others}`;
  if (holdsItsRepo(outcome) && ownSessions(job).length > 0)
    return `Until that is mended, ralph starts nothing new in this repo. It tries again by itself, or at your reply, and retries only the push.${others}`;
  if (outcome.kind === "stuck" && ownSessions(job).length > 0)
    return `Once that is mended, reply here, and ralph goes on from that step, without the agent.${others}`;
  if (ownSessions(job).length > 0) return `Once that is mended, reply here, and ralph retries only the push.${others}`;
  return `Reply here to tell the agent what to change.${onIssue ? ` Applying ${ready} retries only the push.` : ""}`;
}

/** Null when there is nobody but ralph's own account, or a bot. */
export function renderMention(logins: readonly Login[], viewer: Viewer): string | null {
  const people = new Set(logins.filter((login) => canBeNotified(login, viewer)));
  return people.size > 0 ? `cc ${[...people].map((login) => `@${login}`).join(" ")}` : null;
}

/** GitHub notifies nobody of their own posts. */
export function canBeNotified(login: Login, viewer: Viewer): login is string {
  return login !== null && !sameName(login, viewer.login) && !isBot(login);
}
