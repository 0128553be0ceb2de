import * as z from "zod";
import { renderFlags } from "../evidence/flag.ts";
import { verificationOf } from "../model/branch.ts";
import { addSpent, denialsOf, type Job, NOTHING_SPENT, reportOf, spentOf, spentSchema } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { inlineCode, paragraphs, safeInline } from "../text/escape.ts";
import { MAX_POST, renderHidden, renderPost } from "./post.ts";
import { renderRepair, renderSummary } from "./render-comments.ts";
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

export function renderPullBody(job: Job, draft: boolean): string {
  const key = { key: job.id, trigger: job.spec.trigger, ...(draft && { parks: "needs_attention" as const }) };
  const section = renderSection(job, { kind: "finished" }, { ...NOTHING_YET, drafted: draft }, null);
  return renderPost(key, paragraphs(`Closes #${job.spec.issue}`, renderSummary(job), section));
}

/** The body after a push by `job`. All outside ralph's section stays, and what the owner wrote inside moves below it. */
export function renderUpdatedBody(body: string, job: Job, outcome: Outcome, revision: string): string {
  const match = SECTION.exec(body);
  const facts = parseFacts(body) ?? NOTHING_YET;
  if (facts.job === job.id) return body;
  const drafted = facts.drafted && verificationOf(job.branch)?.kind !== "passed";
  const section = renderSection(job, outcome, { ...facts, drafted }, revision);
  const edits = (match?.[2] ?? "").split("\n").filter((line) => line.trim() && !facts.lines.includes(markOf(line)));
  const updated = match
    ? body.slice(0, match.index) + paragraphs(section, edits.join("\n")) + body.slice(match.index + match[0].length)
    : paragraphs(body.trimEnd(), section);
  // The owner's words are never cut to make room.
  return updated.length <= MAX_POST + 5000 ? updated : body;
}

function renderSection(job: Job, outcome: Outcome, earlier: Facts, revision: string | null): string {
  const merged = (old: string[], added: string[]): string[] => [...new Set([...old, ...added])].slice(-10);
  const facts = {
    job: job.id,
    spent: addSpent(earlier.spent, addSpent(job.carried.unshown, spentOf(job))),
    unchecked: merged(
      earlier.unchecked,
      (reportOf(job)?.unchecked ?? []).slice(0, 10).map((line) => safeInline(line, 250)),
    ),
    denied: merged(earlier.denied, denialsOf(job).map(renderDenial)),
    revisions: merged(earlier.revisions, revision ? [`${job.branch.head.slice(0, 7)}: ${revision}`] : []),
    drafted: earlier.drafted,
    verified: verificationOf(job.branch)?.kind === "passed" ? job.branch.head : undefined,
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
  const lines = [...new Set(text.split("\n").map(markOf))];
  return `<!-- ralph:facts ${renderHidden({ ...facts, lines })} -->\n\n${text}\n\n<!-- /ralph:facts -->`;
}

function flagsOf({ branch: { change, head }, spec: { url } }: Job): string[] {
  return change?.head === head ? renderFlags(change, url.replace(/\/(issues|pull)\/\d+$/, "")) : [];
}

function markOf(line: string): string {
  return fingerprint(line.trim(), 6);
}
