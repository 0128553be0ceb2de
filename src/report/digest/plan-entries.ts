// The entries of a digest: one for each thing that happened tonight, and which of them still call for the owner.

import { ICONS } from "../../model/event.ts";
import { type Hold, type HoldReason, needsOwner } from "../../model/hold.ts";
import { type Entry, entryId } from "../../posts/post.ts";
import type { StoredEvent } from "../../store/events.ts";
import { literalTitle } from "../../text/escape.ts";
import type { Review } from "../merge-order/review.ts";

/** What these entries tell of is also in the review plan. */
export const ROUTINE: Entry["kind"][] = ["opened", "revised", "asked"];
const RESOLVABLE: Entry["kind"][] = ["asked", "attention", "paused"];

/** Beside those that need the owner: the holds under which a question or a warning may still stand. */
const UNRESOLVED: HoldReason[] = ["needs-decision", "unreadable", "repo-unreadable", "trust-unknown", "timeline-late"];

export type EntryGroups = Record<"urgent" | "routine" | "others" | "resolved" | "advice", Entry[]>;

interface CurrentState {
  holds: readonly Hold[];
  review: Review;
}

/** Those that the digest has, and then those for `events` that it lacks. */
export function planEntries(kept: readonly Entry[], events: readonly StoredEvent[], night: string): Entry[] {
  const all = [...kept, ...events.flatMap((event) => [entryOf(event), ...adviceOf(event, night)])];
  const unique = all.filter(({ id }, index) => all.findIndex((it) => it.id === id) === index);
  return markFollowedUp(unique.map((entry, order) => ({ ...entry, order })));
}

/** Entries are paragraphs, because in a list GitHub would print each issue's title a second time. */
function entryOf({ key, event }: StoredEvent): Entry {
  const { kind, repo, number, title, link, text, notes } = event;
  const pull = link && /\/pull\/(\d+)$/.exec(link.url)?.[1];
  const subject = number === null ? repo : `${repo}#${number}`;
  const headline = `${ICONS[kind]} ${subject}${number === null ? "" : ` — ${literalTitle(title, 100)}`}`;
  // The question itself stands at the top of the digest for as long as it is open.
  const told = kind === "asked" ? text.split("\n", 1)[0] : text;
  const lines = [link ? `${headline} → [${link.label}](${link.url})` : headline, told, ...notes];
  return {
    id: entryId(key),
    kind,
    subject,
    ...(pull && { pull: `${repo}#${pull}` }),
    ...(event.holdsRepo && { holdsRepo: true }),
    text: lines.filter(Boolean).join("\n"),
  };
}

function adviceOf({ event: { repo, advice = [] } }: StoredEvent, night: string): Entry[] {
  return advice.map(({ id, text }) => ({
    id: entryId(`${night} ${repo} ${id}`),
    kind: "advice",
    subject: "",
    text: `${repo}: ${text}`,
  }));
}

/** The entries that no later one follows up, on their issue or on the pull request that they opened. */
export function latestOf(entries: readonly Entry[]): Entry[] {
  const last = new Map(entries.map(({ subject }, index) => [subject, index]));
  return entries.filter(
    ({ subject, pull }, index) => last.get(subject) === index && (!pull || (last.get(pull) ?? 0) <= index),
  );
}

/** A question or a warning that a later entry follows up no longer calls for the owner, and must not look as if it did. */
function markFollowedUp(entries: readonly Entry[]): Entry[] {
  const latest = new Set(latestOf(entries));
  return entries.map((entry) => {
    const isStale = (entry.kind === "asked" || entry.kind === "attention") && !latest.has(entry);
    return isStale ? { ...entry, text: `${entry.text.split("\n", 1)[0]}\nFollowed up since.` } : entry;
  });
}

/**
 * Groups the entries by the section that shows them. Only an entry from an earlier run (`kept`) can count as resolved by
 * the poll, which may not show a new one yet.
 */
export function groupEntries(entries: readonly Entry[], kept: readonly Entry[], present: CurrentState): EntryGroups {
  const latest = new Set(latestOf(entries));
  const isResolved = (entry: Entry, index: number): boolean => {
    if (!RESOLVABLE.includes(entry.kind)) return false;
    if (!entry.subject.includes("#"))
      return entry.holdsRepo === true && hasWorkedIn(entry.subject, entries.slice(index));
    const hasEnded = entry.kind !== "paused" && kept.some(({ id }) => id === entry.id) && !isStillOpen(entry, present);
    return !latest.has(entry) || hasEnded;
  };
  const groups: EntryGroups = { urgent: [], routine: [], others: [], resolved: [], advice: [] };
  for (const [index, entry] of entries.entries()) {
    if (isResolved(entry, index)) groups.resolved.push(entry);
    else if (entry.kind === "attention" || entry.holdsRepo) groups.urgent.push(entry);
    else if (entry.kind === "advice") groups.advice.push(entry);
    else groups[ROUTINE.includes(entry.kind) ? "routine" : "others"].push(entry);
  }
  return groups;
}

function hasWorkedIn(repo: string, entries: readonly Entry[]): boolean {
  return entries.some(
    ({ kind, subject }) => subject.startsWith(`${repo}#`) && [...ROUTINE, "attention"].includes(kind),
  );
}

/** Whether its issue or its pull request still waits. In a repo that could not be read, everything may. */
function isStillOpen({ subject, pull }: Entry, { holds, review }: CurrentState): boolean {
  const waiting = [
    ...holds.filter((hold) => needsOwner(hold) || UNRESOLVED.includes(hold.reason)),
    ...review.failures.map(({ repo }) => ({ repo, number: null })),
    ...review.repos.flatMap(({ repo, items }) =>
      items.filter(({ group }) => group === "wait").map(({ number }) => ({ repo, number })),
    ),
  ];
  return waiting.some(({ repo, number }) =>
    number === null ? subject.startsWith(`${repo}#`) : [subject, pull].includes(`${repo}#${number}`),
  );
}
