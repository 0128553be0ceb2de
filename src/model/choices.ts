// What the labels of an issue or a pull request choose: its place in the queue, a plan first, a model, an effort.

import { type LabelNames, PARENT_LABEL, type RepoConfig } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import { EFFORTS } from "../config/schema.ts";
import type { Issue } from "../github/issues.ts";
import type { Login } from "../github/shapes.ts";
import type { ModelChoice } from "./job.ts";
import { lastChange } from "./labels.ts";
import { firstUnknown, isTrusted, type Trust } from "./trust.ts";

export const FIRST_LABEL = "ralph:first";
export const NOW_LABEL = "ralph:now";
export const PLAN_LABEL = "ralph:plan";

export const modelLabel = (model: string): string => `ralph:${model}`;
export const effortLabel = (effort: string): string => `ralph:effort-${effort}`;

export interface Choices extends ModelChoice {
  /** The label that puts it ahead of the other new issues. */
  first?: string;
  now?: true;
  plan?: true;
  /** A `ralph:` label that means nothing. */
  unknown?: string;
  /** The labels that count for nothing, since whoever applied them is not trusted. */
  ignored: string[];
}

type Labelled = Pick<Issue, "labels" | "events">;
type Repo = { config: RepoConfig; labels: LabelNames };

/** Of two labels for one thing, the one that was applied last wins. */
export function planChoices(item: Labelled, repo: Repo, trust: Trust): Choices {
  const choices: Choices = { ignored: [] };
  for (const { name, actor, isLate } of listChoiceLabels(item, repo)) {
    if (isTrusted(actor, trust)) Object.assign(choices, parseLabel(name, repo.config));
    else if (!isLate && !firstUnknown([actor], trust)) choices.ignored.push(name);
  }
  return choices;
}

/** The labels that choose something, oldest first. `actor` is null, and `isLate` true, until GitHub shows who applied one. */
export function listChoiceLabels(
  item: Labelled,
  { config, labels }: Repo,
): { name: string; actor: Login; isLate: boolean }[] {
  const others = [...Object.values(labels), ...config.review.labels, PARENT_LABEL];
  const isChoice = (name: string): boolean =>
    isPriority(name, config) || (hasRalphPrefix(name) && !others.some((other) => sameName(other, name)));
  const applied = item.labels.filter(isChoice).map((name) => {
    const event = lastChange(item, name);
    return event?.kind === "labeled"
      ? { name, actor: event.actor, isLate: false, order: item.events.indexOf(event) }
      : { name, actor: null, isLate: true, order: -1 };
  });
  return applied.sort((a, b) => a.order - b.order);
}

export function hasRalphPrefix(label: string): boolean {
  return /^ralph\s*:/i.test(label);
}

/** The labels that it carries and that spell `label`, in whatever letter case and spacing. */
export function listLabelsMeaning({ labels }: Pick<Issue, "labels">, label: string): string[] {
  return labels.filter((name) => spells(name, label));
}

/** Every `ralph:` label that means something in this repo. */
export function listKnownLabels({ agent }: RepoConfig): string[] {
  return [FIRST_LABEL, NOW_LABEL, PLAN_LABEL, ...agent.models.map(modelLabel), ...EFFORTS.map(effortLabel)];
}

function parseLabel(name: string, config: RepoConfig): Partial<Choices> {
  const is = (label: string): boolean => spells(name, label);
  if (is(NOW_LABEL)) return { first: name, now: true };
  if (is(FIRST_LABEL) || isPriority(name, config)) return { first: name };
  if (is(PLAN_LABEL)) return { plan: true };
  const model = config.agent.models.find((it) => is(modelLabel(it)));
  if (model) return { model };
  const effort = EFFORTS.find((it) => is(effortLabel(it)));
  return effort ? { effort } : { unknown: name };
}

function spells(name: string, label: string): boolean {
  return sameName(name.replace(/\s*:\s*/, ":"), label);
}

function isPriority(name: string, { priorityLabels }: RepoConfig): boolean {
  return priorityLabels.some((label) => sameName(label, name));
}
