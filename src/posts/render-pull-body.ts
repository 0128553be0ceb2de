import * as z from "zod";
import { renderFlags } from "../evidence/flag.ts";
import { hasPushed, hasUnpushed, verificationOf } from "../model/branch.ts";
import { addSpent, denialsOf, type Job, NOTHING_SPENT, reportOf, spentOf, spentSchema } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { inlineCode, paragraphs, safeInline } from "../text/escape.ts";
import { MAX_POST, renderHidden, renderPost } from "./post.ts";
import { renderRepair, renderSummary } from "./render-comments.ts";
import {
  fingerprintOf,
  marksOfDescription,
  renderReplacedDescription,
  renderTitle,
  replacesDescription,
} from "./render-description.ts";
import { NO_VERIFY, renderDenial, renderLeft, renderList, renderSpent, renderVerification } from "./render-outcome.ts";

// ralph keeps one section of the body current. What that section has to remember is in its opening marker.
const SECTION = /<!-- ralph:facts (\{.*\}) -->\n([\s\S]*?)<!-- \/ralph:facts -->/;

const factsShape = z.object({
  /** The last job that is counted. */
  job: z.string(),
  spent: spentSchema,
  unchecked: z.array(z.string()),
  denied: z.array(z.string()),
  revisions: z.array(z.string()),
  /** Whether ralph opened it as a draft, and it has not passed since. */
  drafted: z.boolean(),
  /** The commit that passed `verify`, if the last one pushed did. */
  verified: z.string().optional(),
  /** Whether it passed only at the second run. */
  flaky: z.boolean().optional(),
  /** The base that the branch was last built on. It shows later whether commits were force-pushed off that base. */
  base: z.object({ name: z.string(), sha: z.string() }).optional(),
  /** Fingerprints of the title, and of the description's paragraphs, as ralph wrote them. The first release has none. */
  title: z.string().optional(),
  description: z.array(z.string()).optional(),
  /** Fingerprints of the lines as ralph wrote them, which tell the owner's edits apart. */
  lines: z.array(z.string()),
});
type Facts = z.output<typeof factsShape>;

const NOTHING_YET: Facts = {
  job: "",
  spent: NOTHING_SPENT,
  unchecked: [],
  denied: [],
  revisions: [],
  drafted: false,
  lines: [],
};

export function parseFacts(body: string): Facts | null {
  return parseJsonAs(SECTION.exec(body)?.[1], factsShape);
}

/** What stands above ralph's section. */
export function parseDescription(body: string): string {
  return body.slice(0, SECTION.exec(body)?.index).trim();
}

export function renderPullBody(job: Job, draft: boolean): string {
  const key = { key: job.id, trigger: job.spec.trigger, ...(draft && { parks: "needs_attention" as const }) };
  const written = { drafted: draft, title: fingerprintOf(renderTitle(job)), description: marksOfDescription(job) };
  const section = renderSection(job, { kind: "finished" }, { ...NOTHING_YET, ...written }, null);
  return renderPost(key, paragraphs(`Closes #${job.spec.issue}`, renderSummary(job), section));
}

/** Whether ralph's last word on a pull request was something other than "verified". */
export function lacksVerification(body: string): boolean {
  const facts = parseFacts(body);
  return facts !== null && facts.verified === undefined;
}

/** Whether the job has anything to put into ralph's section: commits, or a new verdict on those that are there. */
export function hasNewFacts({ branch }: Job): boolean {
  return hasPushed(branch) || (!hasUnpushed(branch) && verificationOf(branch) !== null);
}

/**
 * The body after `job`. What the owner wrote stays, and if it was inside ralph's section, it moves below it.
 * `title` is set if ralph gives the pull request that title with this body.
 */
export function renderUpdatedBody(
  body: string,
  job: Job,
  outcome: Outcome,
  revision: string,
  title: string | null = null,
): string {
  const match = SECTION.exec(body);
  const earlier = parseFacts(body) ?? NOTHING_YET;
  if (earlier.job === job.id) return body;
  const [above, inside = "", below] = match
    ? [body.slice(0, match.index), match[2], body.slice(match.index + match[0].length)]
    : [body, "", ""];
  const isReworded = replacesDescription(job, outcome);
  const facts = {
    ...earlier,
    job: job.id,
    drafted: earlier.drafted && verificationOf(job.branch)?.kind !== "passed",
    ...(title !== null && { title: fingerprintOf(title) }),
    ...(isReworded && { description: marksOfDescription(job) }),
  };
  const edits = inside.split("\n").filter((line) => line.trim() && !earlier.lines.includes(fingerprintOf(line)));
  const section = hasNewFacts(job)
    ? paragraphs(renderSection(job, outcome, facts, hasPushed(job.branch) ? revision : null), edits.join("\n"))
    : renderMarked(facts, inside.trim());
  const description = isReworded ? renderReplacedDescription(above, earlier.description, job) : above.trimEnd();
  const updated = paragraphs(description, section) + below;
  // The owner's words are never cut to make room.
  return updated.length <= MAX_POST + 5000 ? updated : body;
}

function renderSection(job: Job, outcome: Outcome, earlier: Facts, revision: string | null): string {
  const merged = (old: string[], added: string[]): string[] => [...new Set([...old, ...added])].slice(-10);
  const facts = {
    ...earlier,
    job: job.id,
    spent: addSpent(earlier.spent, addSpent(job.carried.unshown, spentOf(job))),
    unchecked: merged(
      earlier.unchecked,
      (reportOf(job)?.unchecked ?? []).slice(0, 10).map((line) => safeInline(line, 250)),
    ),
    denied: merged(earlier.denied, denialsOf(job).map(renderDenial)),
    revisions: merged(earlier.revisions, revision ? [`${job.branch.head.slice(0, 7)}: ${revision}`] : []),
    verified: verificationOf(job.branch)?.kind === "passed" ? job.branch.head : undefined,
    flaky: verificationOf(job.branch)?.isFlaky,
    base: job.branch.target,
  };
  const unfinished = job.spec.kind === "implement" && outcome.kind !== "finished";
  const text = paragraphs(
    "---",
    renderVerification(
      verificationOf(job.branch),
      unfinished ? "the last push is unfinished work. See the issue." : NO_VERIFY,
    ),
    renderList("🚩 What CI will not tell you", flagsOf(job)),
    renderRepair(job),
    renderList("The agent could not check", facts.unchecked),
    renderList("Denied commands", facts.denied),
    renderList(
      "Left uncommitted by the agent, and committed by ralph",
      job.branch.salvaged.map((path) => inlineCode(path)),
    ),
    renderList("Not committed", job.branch.leftFiles.map(renderLeft)),
    renderList("Revisions", facts.revisions),
    `<sub>${renderSpent(facts.spent)}</sub>`,
  );
  return renderMarked({ ...facts, lines: [...new Set(text.split("\n").map(fingerprintOf))] }, text);
}

function renderMarked(facts: Facts, text: string): string {
  return `<!-- ralph:facts ${renderHidden(facts)} -->\n\n${text}\n\n<!-- /ralph:facts -->`;
}

function flagsOf({ branch: { change, head }, spec: { url } }: Job): string[] {
  return change?.head === head ? renderFlags(change, url.replace(/\/(issues|pull)\/\d+$/, "")) : [];
}
