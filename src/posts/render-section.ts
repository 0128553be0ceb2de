// ralph's section of a pull request's body, in the order in which a reader on a phone needs it.

import { renderFlags } from "../evidence/flag.ts";
import { withoutClearedFlags } from "../evidence/test-runs.ts";
import { verificationOf } from "../model/branch.ts";
import { type Job, repoUrlOf } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { collapsed, inlineCode, paragraphs } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import type { Facts } from "./facts.ts";
import { renderChoices } from "./render-choices.ts";
import { renderRepair } from "./render-comments.ts";
import { renderSecondLook, renderTestRuns } from "./render-evidence.ts";
import {
  NO_VERIFY,
  renderBlocked,
  renderCare,
  renderLeft,
  renderList,
  renderSpent,
  renderUnwritten,
  renderVerification,
} from "./render-outcome.ts";

export function renderSection(facts: Facts, job: Job, outcome: Outcome): string {
  const verification = verificationOf(job.branch);
  const isUnfinished = job.spec.kind === "implement" && outcome.kind !== "finished";
  return paragraphs(
    renderWarnings(facts, job),
    "---",
    renderVerification(verification, isUnfinished ? "the last push is unfinished work. See the issue." : NO_VERIFY),
    facts.blocked && renderBlocked(facts.blocked),
    renderTestRuns(verification),
    renderSecondLook(facts.secondLook, job.branch.head),
    renderList("🚩 What CI will not tell you", renderStandingFlags(facts, job)),
    renderList("👀 Where the agent says to look first", facts.places),
    ...facts.pictures,
    renderList("💡 Noticed and left. Tap one to file it", facts.followUps ?? []),
    renderRest(facts, job),
  );
}

/** What is missing from the work, and the agent's own warnings. They follow its description. */
function renderWarnings({ care, remaining, unwritten = [], cut, reverted }: Facts, { branch, spec }: Job): string {
  return paragraphs(
    reverted && `⚠️ ${reverted}`,
    renderList(`⚠️ Not done, so #${spec.issue} stays open`, remaining),
    remaining.length > 0 &&
      branch.closingCommit &&
      `The message of ${branch.closingCommit.slice(0, 7)} may close the issue when it is merged. If it does, reopen the issue.`,
    renderUnwritten(unwritten, cut?.unwritten),
    ...care.map(renderCare),
  );
}

function renderStandingFlags({ oldTests }: Facts, job: Job): string[] {
  const { change, head } = job.branch;
  return change?.head === head ? renderFlags(withoutClearedFlags(change, oldTests), repoUrlOf(job)) : [];
}

/** Folded, behind a line that says whether it is worth opening. */
function renderRest(facts: Facts, job: Job): string {
  const { salvaged, leftFiles } = job.branch;
  const { unchecked = 0, denied = 0, revisions = 0 } = facts.cut ?? {};
  const gist = [
    facts.unchecked.length > 0 && `${facts.unchecked.length + unchecked} not checked`,
    leftFiles.length > 0 && `${leftFiles.length} not committed`,
    facts.denied.length > 0 && `${facts.denied.length + denied} denied`,
    facts.revisions.length > 0 && count(facts.revisions.length + revisions, "revision"),
    "model and cost",
  ];
  const chosen = renderChoices(facts.chosen ?? {});
  const rest = paragraphs(
    renderList("The agent could not check", facts.unchecked, unchecked),
    renderList("Not committed", leftFiles.map(renderLeft)),
    renderList("Denied commands", facts.denied, denied),
    renderRepair(job),
    renderList(
      "Left uncommitted by the agent, and committed by ralph",
      salvaged.map((path) => inlineCode(path)),
    ),
    renderList("Revisions", facts.revisions, revisions),
    chosen.length > 0 && `Chosen by label: ${chosen.join(", ")}.`,
    [...facts.models, renderSpent(facts.spent)].join(" · "),
  );
  return collapsed(`More: ${gist.filter(Boolean).join(", ")}`, rest);
}
