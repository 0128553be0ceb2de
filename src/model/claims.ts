// What the agent says about its own work, over all of a job's sessions. It can lower trust in the work, and never raise it.

import type { FollowUp, Report } from "../agent/api/report.ts";
import { sameName } from "../config/repo-name.ts";
import { safeInline } from "../text/escape.ts";
import { type Job, lastSessionAs, type Picture, reportOf, type Session } from "./job.ts";
import type { Outcome } from "./outcome.ts";

export const MOST_PICTURES = 4;
const MOST_PARTS = 10;
const MOST_FOLLOW_UPS = 3;

/** The sessions whose work is on the branch. That of a fix may have been dropped. */
function workSessionsOf({ sessions, secondLook }: Job): Session[] {
  const hasFix = secondLook?.kind === "fixing" || (secondLook?.kind === "done" && secondLook.fixed.length > 0);
  return sessions.filter(({ role }) => role !== "second-look" && (role !== "fix" || hasFix));
}

export function workReportsOf(job: Job): Report[] {
  return workSessionsOf(job).flatMap(({ report }) => report ?? []);
}

/** The title and the text for the pull request. A fix may have corrected them. */
export function descriptionOf(job: Job): Pick<Report, "title" | "summary"> {
  const { title, summary = "" } = reportOf(job) ?? {};
  const fix = lastSessionAs("fix", job)?.report;
  const isCorrected = fix?.description && workReportsOf(job).includes(fix);
  return isCorrected ? { title: fix.title ?? title, summary: fix.description ?? summary } : { title, summary };
}

/** The parts of the issue that are not done once this job's work is in the pull request, as Markdown. */
export function listPartsLeft(job: Job): string[] {
  const said = workReportsOf(job).flatMap(({ remaining = [] }) => remaining.filter((part) => part.trim()));
  const earlier = restatesPartsLeft(job) ? [] : job.branch.pullRemaining;
  const parts = [...new Set([...earlier, ...said.slice(0, 100).map((part) => safeInline(part, 300))])];
  const more = parts.length - MOST_PARTS + 1;
  return more > 1 ? [...parts.slice(0, MOST_PARTS - 1), `and ${more} more`] : parts;
}

/** Whether a job for an issue ends in a pull request that does only part of it. */
export function leavesParts(job: Job, outcome: Outcome): boolean {
  return job.spec.kind === "implement" && outcome.kind === "finished" && listPartsLeft(job).length > 0;
}

/** Only new commits can finish a part, and a revision has to say so: it may have been about something else. */
function restatesPartsLeft(job: Job): boolean {
  const report = reportOf(job);
  const { feedback } = job.spec;
  if (report?.outcome !== "done" || job.branch.head === job.branch.startTip) return false;
  return !feedback || (feedback.items.length > 0 && report.remaining !== undefined);
}

/** The agent's reasons for care, also those of earlier jobs on the branch that reached no pull request. */
export function careOf(job: Job): string[] {
  return [...(job.carried.care ?? []), ...workReportsOf(job).flatMap(({ care }) => care ?? [])];
}

/** The pictures of the last session that named any. */
export function picturesOf(job: Job): Picture[] {
  return workSessionsOf(job).findLast(({ pictures }) => pictures?.length)?.pictures ?? [];
}

export function followUpsOf(job: Job): FollowUp[] {
  const all = workReportsOf(job).flatMap(({ follow_ups = [] }) => follow_ups.filter(({ title }) => title.trim()));
  return [...new Map(all.map((followUp) => [followUp.title, followUp])).values()].slice(0, MOST_FOLLOW_UPS);
}

/** The labels that the agent asked for and may have, as the config spells them. */
export function labelsOf(job: Job, allowed: readonly string[]): string[] {
  const asked = workReportsOf(job).flatMap(({ labels = [] }) => labels);
  return allowed.filter((label) => asked.some((name) => sameName(name.trim(), label)));
}

/** Whether the agent said something that belongs in the open pull request's body, even if it made no commit. */
export function hasNewClaims(job: Job): boolean {
  const { outcome, care } = reportOf(job) ?? {};
  const isFinished = outcome === "done" || (outcome === "no_change" && job.spec.kind === "revise");
  if (!isFinished || !job.branch.pull) return false;
  return Boolean(care) || followUpsOf(job).length > 0 || picturesOf(job).length > 0 || changesPartsLeft(job);
}

export function changesPartsLeft(job: Job): boolean {
  return String(listPartsLeft(job)) !== String(job.branch.pullRemaining);
}
