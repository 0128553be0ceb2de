import type { Host } from "../config/hosts.ts";
import { hasPushed, hasUnpushed, verificationOf } from "../model/branch.ts";
import { hasNewClaims, listPartsLeft } from "../model/claims.ts";
import { type Job, NOTHING_SPENT } from "../model/job.ts";
import type { Outcome } from "../model/outcome.ts";
import { withoutListed } from "../sandbox/step-report.ts";
import { paragraphs } from "../text/escape.ts";
import { type Facts, parseFacts, renderMarked, SECTION } from "./facts.ts";
import { planFacts } from "./plan-facts.ts";
import { MAX_POST, renderPost } from "./post.ts";
import {
  fingerprintOf,
  marksOfDescription,
  renderDescription,
  renderIssueLine,
  renderReplacedDescription,
  renderTitle,
  replacesDescription,
  withIssueLine,
} from "./render-description.ts";
import { renderSection } from "./render-section.ts";

/** The header, the key and the line that names the issue. */
const ROOM_FOR_OPENING = 1000;

const NOTHING_YET: Facts = {
  job: "",
  spent: NOTHING_SPENT,
  models: [],
  unchecked: [],
  denied: [],
  revisions: [],
  care: [],
  remaining: [],
  places: [],
  pictures: [],
  drafted: false,
  lines: [],
};

export function renderPullBody(job: Job, draft: boolean): string {
  const parks = draft || listPartsLeft(job).length > 0;
  const key = { key: job.id, trigger: job.spec.trigger, ...(parks && { parks: "needs_attention" as const }) };
  const written = { drafted: draft, title: fingerprintOf(renderTitle(job)), description: marksOfDescription(job) };
  const section = renderCurrentSection({ ...NOTHING_YET, ...written }, job, { kind: "finished" }, null);
  // If the body is too long, the description gives way. A cut at the end would cost the hidden facts.
  const description = renderDescription(job, MAX_POST - ROOM_FOR_OPENING - section.length);
  return renderPost(key, paragraphs(renderIssueLine(job), description, section));
}

/** Whether the job has anything to put into ralph's section: commits, or news of those that are there. */
export function hasNewFacts(job: Job): boolean {
  const { branch } = job;
  if (hasUnpushed(branch)) return false;
  const wasChecked = branch.change?.head === branch.head;
  return hasPushed(branch) || verificationOf(branch) !== null || (wasChecked && hasNewClaims(job));
}

/**
 * The body after `job`. What the owner wrote stays, and if it was inside ralph's section, it moves below it.
 * `title` is set if ralph gives the pull request that title with this body. `listed` are the hosts that the config allows by now.
 */
export function renderUpdatedBody(
  body: string,
  job: Job,
  outcome: Outcome,
  revision: string,
  { title = null, listed = [] }: { title?: string | null; listed?: readonly Host[] } = {},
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
    blocked: earlier.blocked && withoutListed(earlier.blocked, listed),
    drafted: earlier.drafted && verificationOf(job.branch)?.kind !== "passed",
    ...(title !== null && { title: fingerprintOf(title) }),
    ...(isReworded && { description: marksOfDescription(job) }),
    // The old places and pictures belong to the work that was replaced.
    ...(isReworded && hasPushed(job.branch) && { places: [], pictures: [] }),
  };
  const edits = inside.split("\n").filter((line) => line.trim() && !earlier.lines.includes(fingerprintOf(line)));
  const pushed = hasPushed(job.branch) ? revision : null;
  const section = hasNewFacts(job)
    ? paragraphs(renderCurrentSection(facts, job, outcome, pushed), edits.join("\n"))
    : renderMarked(facts, inside.trim());
  const description = isReworded ? renderReplacedDescription(above, earlier.description, job) : above.trimEnd();
  const updated = paragraphs(hasNewFacts(job) ? withIssueLine(description, job) : description, section) + below;
  // The owner's words are never cut to make room.
  return updated.length <= MAX_POST + 5000 ? updated : body;
}

function renderCurrentSection(earlier: Facts, job: Job, outcome: Outcome, revision: string | null): string {
  const facts = planFacts(earlier, job, revision);
  const text = renderSection(facts, job, outcome);
  return renderMarked({ ...facts, lines: [...new Set(text.split("\n").map(fingerprintOf))] }, text);
}
