import type { LabelNames } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import type { IssueEvent } from "../github/events.ts";
import type { Issue } from "../github/issues.ts";
import { lastLabelled } from "./trust.ts";

export type LabelRole = keyof LabelNames;

/** The label that a job leaves behind; null when it ends with a finished pull request. */
export type Parking = "needs_decision" | "needs_attention" | null;

export function hasLabel({ labels }: { labels: readonly string[] }, name: string): boolean {
  return labels.some((label) => sameName(label, name));
}

/** The latest event in which the label was applied or taken off. */
export function lastChange({ events }: Pick<Issue, "events">, name: string): IssueEvent | undefined {
  return events.findLast(({ label }) => label !== null && sameName(label, name));
}

/** Whether the label is on, though the timeline ends with its removal. It was then applied again, by someone not yet known. */
export function isTimelineLate(item: Pick<Issue, "labels" | "events">, name: string): boolean {
  return hasLabel(item, name) && lastChange(item, name)?.kind === "unlabeled";
}

/** Of ralph's four labels, the one that the issue carries and that was applied last. */
export function winningLabel(issue: Pick<Issue, "labels" | "events">, labels: LabelNames): LabelRole | null {
  // Where the timeline cannot tell, the more cautious label wins.
  const roles: LabelRole[] = ["backlog", "needs_attention", "needs_decision", "ready"];
  const carried = roles.filter((role) => hasLabel(issue, labels[role]));
  return carried.sort((a, b) => lastLabelled(issue, labels[b]) - lastLabelled(issue, labels[a]))[0] ?? null;
}

/** The labels to add and remove when a job ends. `backlog` is left alone. */
export function labelChange(parks: Parking, labels: LabelNames): { add: string[]; remove: string[] } {
  const others = (["ready", "needs_decision", "needs_attention"] as const).filter((role) => role !== parks);
  return { add: parks ? [labels[parks]] : [], remove: others.map((role) => labels[role]) };
}
