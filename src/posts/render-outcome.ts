import prettyMs from "pretty-ms";
import type { ExplainedDenial } from "../agent/api/session.ts";
import type { Branch, LeftFile, Verification } from "../model/branch.ts";
import type { Spent } from "../model/job.ts";
import type { Outcome, StopCause } from "../model/outcome.ts";
import { renderBlockedFixes } from "../sandbox/render-blocked.ts";
import type { Blocked } from "../sandbox/step-report.ts";
import { bullets, collapsed, inlineCode, literal, outputBlock, paragraphs, safeInline } from "../text/escape.ts";
import { dollars, tail } from "../text/plain-text.ts";

const STOPS: Record<StopCause, string> = {
  "no-change": "The agent found nothing to change.",
  blocked: "The agent is blocked.",
  "no-commits": "The agent said it was done, but committed no change.",
  uncommitted: "The agent said it was done, but made no commit. ralph saved the files that it left.",
  timeout: "The agent ran out of time (`agent.timeout`).",
  idle: "The agent went silent, and was stopped.",
  budget: "The agent used up its budget (`agent.budget_usd`).",
  crash: "Claude Code crashed.",
  memory: "The session died after it had used up `sandbox.memory`.",
  tasks: "The session died after it had reached the limit on processes.",
  "no-report": "The agent ended without a report.",
  "bad-split": "The agent proposed a split that ralph cannot use.",
  interruptions: "The job was interrupted three times, while other jobs succeeded.",
  conflict: "The conflict with the base was not resolved.",
  diverged: "The branch was changed on GitHub meanwhile, and that conflicts with the agent's work.",
  verify: "The changes fail verification, so they were not pushed.",
  rewritten:
    "Nothing was pushed. The agent only rewrote commits that were already pushed, as by amending one, and ralph never force-pushes.",
  "removed-commits":
    "The branch holds commits that are no longer in the base, whose history was rewritten. Merging it would bring them back, so ralph pushes nothing to it.",
  "cannot-rebuild": "Nothing was pushed. The base's history was rewritten, and the work conflicts with the new one.",
  "lower-closed":
    "It builds on a pull request that was closed without being merged. Merging it would bring that one's commits in.",
  "lower-rewritten":
    "It builds on a pull request from which commits were force-pushed away. Merging it would bring them back.",
  "lower-reverted":
    "It builds on a change that was merged and then taken out of the base again, and it conflicts without that change.",
};

const INTERRUPTIONS: Record<Extract<Outcome, { kind: "interrupted" }>["cause"], string> = {
  "plan-limit": "Interrupted by the Claude plan's limit.",
  "extra-usage": "Interrupted so as not to draw paid extra usage.",
  credits: "Interrupted: Claude bills this work to paid usage credits, and not to the plan.",
  "api-key": "Interrupted: the API key is refused, or has no credit left.",
  bare: "Interrupted: Claude Code starts in bare mode, which ignores the login and CLAUDE.md.",
  login: "Interrupted: Claude's login is missing or has expired.",
  outage: "Interrupted: Claude is not answering.",
  shutdown: "Interrupted: ralph was stopped.",
};

/** An outcome in a sentence or two of Markdown. */
export function renderReason(outcome: Outcome): string {
  switch (outcome.kind) {
    case "finished":
      return "Finished.";
    case "asked":
      return `Asked: ${safeInline(outcome.question, 300)}`;
    case "stopped":
      return STOPS[outcome.cause];
    case "withheld":
      return `Nothing was pushed, because of what ralph found in the work. ${outcome.findings
        .slice(0, 5)
        .map((it) => literal(it, 300))
        .join(" ")}`;
    case "refused":
      return `GitHub refused the push. ${safeInline(outcome.cause)} ${safeInline(outcome.fix)}`;
    case "stuck":
      return outcome.detail;
    case "withdrawn":
      return `Dropped, because ${outcome.why}.`;
    case "interrupted":
      return INTERRUPTIONS[outcome.cause];
    case "not-started":
      return `The agent could not start. ${safeInline(outcome.detail)}`;
  }
}

/** One line. `reason` says why there is no verification. */
export function renderVerdict(verification: Verification | null, reason: string): string {
  if (!verification) return `⚪ **Not verified:** ${reason}`;
  const { kind, how, sha } = verification;
  const command = inlineCode(verification.command);
  if (kind === "passed" && verification.isFlaky)
    return `✅ **Verified, but flaky:** ralph ran ${command} on ${sha.slice(0, 7)}. It failed at first (${how}), and then passed.`;
  if (kind === "passed") return `✅ **Verified:** ralph ran ${command} on ${sha.slice(0, 7)}, and it passed.`;
  if (kind === "failed") return `❌ **Verification failed:** ralph ran ${command} on ${sha.slice(0, 7)} (${how}).`;
  return `⚪ **${renderBaseFails(verification)}** ralph ran ${command} on ${sha.slice(0, 7)} (${how}).`;
}

export function renderBaseFails({ mayBeSandbox, isStacked }: Pick<Verification, "mayBeSandbox" | "isStacked">): string {
  if (mayBeSandbox) return "Not verified: it does not pass in ralph's sandbox, even without this change.";
  return `Not verified: ${isStacked ? "what it builds on" : "the base"} fails too.`;
}

export const NO_VERIFY = "the repo has no `verify` command in ralph's config.";

export function renderVerification(verification: Verification | null, reason = NO_VERIFY): string {
  const output = verification?.output.trim();
  return paragraphs(
    renderVerdict(verification, reason),
    output &&
      collapsed(verification?.isFlaky ? "Output of the run that failed" : "Output", outputBlock(tail(output, 3000))),
  );
}

const MOST_RANGES = 5;

/** Links to what a job has added to its pull request. Null if it only merged. */
export function renderOwnChanges({ pull, ownChanges }: Branch): string | null {
  const links = ownChanges.slice(0, MOST_RANGES).map(({ from, to }, index) => {
    const label = ownChanges.length > 1 ? `part ${index + 1}` : "See just these changes";
    return `[${label}](${pull?.url}/changes/${from}..${to})`;
  });
  if (links.length === 0) return null;
  const more = ownChanges.length > MOST_RANGES ? [`and ${ownChanges.length - MOST_RANGES} more`] : [];
  return links.length > 1 ? `See just these changes: ${[...links, ...more].join(", ")}.` : `${links[0]}.`;
}

export function renderDenial({ command, rule }: ExplainedDenial): string {
  return rule
    ? `${inlineCode(command, 100)}: to allow it, add ${inlineCode(rule)} to \`agent.allow\``
    : `${inlineCode(command, 100)}: not allowed, by design`;
}

/** Null if there are none. Each of `files` is Markdown. `cut` is how many more there were. */
export function renderUnwritten(files: readonly string[], cut = 0): string | null {
  return renderList("⚠️ Not written, because Claude Code refused the agent these files", files, cut);
}

export function renderBlocked(blocked: Blocked): string {
  return paragraphs(...renderBlockedFixes(blocked).map((fix) => `🚧 ${fix}`));
}

export function renderLeft({ path, reason }: LeftFile): string {
  return `${inlineCode(path)}: ${literal(reason)}`;
}

const MOST_ITEMS = 10;

/** Null for an empty list. `cut` is the number of items that were dropped before. */
export function renderList(heading: string, items: readonly string[], cut = 0): string | null {
  const hidden = Math.max(0, items.length - MOST_ITEMS) + cut;
  const more = hidden > 0 ? [`and ${hidden} more`] : [];
  return items.length > 0 ? `**${heading}**\n${bullets([...items.slice(0, MOST_ITEMS), ...more])}` : null;
}

export function renderSpent({ ms, usd }: Spent): string {
  return `${prettyMs(Math.max(1000, ms), { unitCount: 2, secondsDecimalDigits: 0 })} of agent time, ${dollars(usd)}`;
}

export function renderChecks(names: readonly string[]): string {
  return names
    .slice(0, 5)
    .map((name) => inlineCode(name, 60))
    .join(", ");
}

/** `why` is Markdown that is safe to post. */
export function renderCare(why: string): string {
  return `⚠️ **The agent asks for care:** ${why}`;
}
