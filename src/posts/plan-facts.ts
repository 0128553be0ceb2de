import type { Finding, Place } from "../agent/api/report.ts";
import { verificationOf } from "../model/branch.ts";
import { careOf, followUpsOf, listPartsLeft, picturesOf, workReportsOf } from "../model/claims.ts";
import {
  addSpent,
  blockedOf,
  denialsOf,
  type Job,
  lastSessionAs,
  type Picture,
  repoUrlOf,
  spentOf,
  unwrittenFilesOf,
} from "../model/job.ts";
import { addBlocked, NOTHING_BLOCKED } from "../sandbox/step-report.ts";
import { inlineCode, literal, safeInline } from "../text/escape.ts";
import { fileLink } from "../text/links.ts";
import type { Facts, SecondLookFacts } from "./facts.ts";
import { renderFollowUp } from "./render-follow-ups.ts";
import { renderDenial } from "./render-outcome.ts";
import { renderReverted } from "./render-stack.ts";

const MOST_LINES = 10;
const MOST_WARNINGS = 3;
const MOST_PLACES = 3;
const MOST_FINDINGS = 5;
const MOST_FOLLOW_UPS_SHOWN = 4;

/** What a pull request's body remembers once `job` is counted. `revision` is a line on what the job pushed. */
export function planFacts(earlier: Facts, job: Job, revision: string | null): Facts {
  const { head, target } = job.branch;
  const verification = verificationOf(job.branch);
  const reports = workReportsOf(job);
  const unchecked = reports.flatMap((report) => report.unchecked ?? []);
  const warnings = careOf(job).map((why) => safeInline(why, 500));
  const places = reports.findLast(({ look_at }) => look_at?.length)?.look_at?.slice(0, MOST_PLACES);
  const pictures = picturesOf(job);
  // A job that only merged in the pull requests below, with no session, is not a revision. `ralph stats` must not count it.
  const isFollow = job.spec.feedback?.conflict?.follows !== undefined && job.sessions.length === 0;
  return {
    ...earlier,
    job: job.id,
    spent: addSpent(earlier.spent, addSpent(job.carried.unshown, spentOf(job))),
    models: merged(earlier.models, renderModels(job)),
    ...planLists(earlier, {
      unchecked: unchecked.map((line) => safeInline(line, 250)),
      denied: denialsOf(job).map(renderDenial),
      revisions: revision && !isFollow ? [`${head.slice(0, 7)}: ${revision}`] : [],
      unwritten: unwrittenFilesOf(job).map((file) => inlineCode(file)),
    }),
    blocked: addBlocked(earlier.blocked ?? NOTHING_BLOCKED, blockedOf(job)),
    chosen: job.spec.settings.chosen,
    reverted: renderReverted(job.branch) ?? earlier.reverted,
    followUps: merged(
      earlier.followUps ?? [],
      followUpsOf(job).map((it) => renderFollowUp(it, job)),
    ).slice(-MOST_FOLLOW_UPS_SHOWN),
    care: merged(earlier.care, warnings).slice(-MOST_WARNINGS),
    remaining: listPartsLeft(job),
    places: places?.map((place) => renderAt(place, safeInline(place.why, 200), job, head)) ?? earlier.places,
    pictures: pictures.length > 0 ? pictures.map(renderPicture) : earlier.pictures,
    secondLook: planSecondLookFacts(earlier.secondLook, job),
    verified: verification?.kind === "passed" ? head : undefined,
    flaky: verification?.isFlaky,
    oldTests: verification?.oldTests?.kind,
    newTests: verification?.newTests?.kind,
    base: target,
  };
}

type ListName = keyof NonNullable<Facts["cut"]>;

/** Each list with the job's lines added. The oldest lines give way, and are counted. */
function planLists(earlier: Facts, added: Record<ListName, string[]>): Partial<Facts> {
  const lists: Partial<Facts> = {};
  for (const name of Object.keys(added) as ListName[]) {
    const old = earlier[name] ?? [];
    const kept = merged(old, [...new Set(added[name])].slice(0, MOST_LINES));
    const cut = (earlier.cut?.[name] ?? 0) + new Set([...old, ...added[name]]).size - kept.length;
    lists[name] = kept;
    if (cut > 0) lists.cut = { ...lists.cut, [name]: cut };
  }
  return lists;
}

function merged(old: readonly string[], added: readonly string[]): string[] {
  return [...new Set([...old, ...added])].slice(-MOST_LINES);
}

function renderModels({ sessions, spec }: Job): string[] {
  return sessions.flatMap(({ model, effort = spec.settings.effort }) =>
    model ? `${inlineCode(model, 60)} at ${effort ?? "default"} effort` : [],
  );
}

/** Only another look that did run replaces the findings of an earlier one. */
function planSecondLookFacts(earlier: SecondLookFacts | undefined, job: Job): SecondLookFacts | undefined {
  const { secondLook } = job;
  if (secondLook?.kind === "not-run" && earlier?.kind !== "done") return secondLook;
  if (secondLook?.kind !== "done") return earlier;
  // Links go to the head, since the commit that was looked at may never reach GitHub.
  const linesOf = (findings: Finding[]): string[] => [
    ...findings.slice(0, MOST_FINDINGS).map((it) => renderAt(it, safeInline(it.problem, 500), job, job.branch.head)),
    ...(findings.length > MOST_FINDINGS ? [`and ${findings.length - MOST_FINDINGS} more`] : []),
  ];
  const said = secondLook.fixed.length > 0 && lastSessionAs("fix", job)?.report?.summary;
  const [fixed, left] = [linesOf(secondLook.fixed), linesOf(secondLook.left)];
  return { ...secondLook, fixed, left, ...(said && { fixSummary: safeInline(said, 300) }) };
}

function renderAt({ path, line }: Place, text: string, job: Job, commit: string): string {
  // The agent may give the whole path in its workspace.
  const inRepo = path.trim().replace(/^\/.*?\/tree\/|^\.\//, "");
  return inRepo ? `${fileLink(repoUrlOf(job), commit, inRepo, line)}: ${text}` : text;
}

function renderPicture(picture: Picture): string {
  const caption = literal(picture.caption, 150);
  if (picture.kind === "uploaded") return `![${caption}](${picture.url})\n<sub>${caption}</sub>`;
  return `🖼️ Not shown: ${caption}. ${picture.kind === "failed" ? literal(picture.problem, 250) : ""}`.trim();
}
