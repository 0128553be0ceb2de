import { type Hold, type HoldReason, isBrief, needsOwner } from "../../model/hold.ts";
import { type Entry, renderMarkedEntry, renderPost } from "../../posts/post.ts";
import type { StoredEvent } from "../../store/events.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { withoutBacklinks } from "../../text/backlinks.ts";
import { bullets, collapsed, literalTitle, paragraphs } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { renderReview } from "../merge-order/render-review.ts";
import type { Review } from "../merge-order/review.ts";
import { type EntryGroups, groupEntries, latestOf, planEntries, ROUTINE } from "./plan-entries.ts";

export interface Digest {
  /** The night's date, such as 2026-03-09. */
  night: string;
  /** What tonight's comment says so far, if there is one. */
  previous: { entries: Entry[]; gate: string | null } | null;
  events: StoredEvent[];
  holds: Hold[];
  review: Review;
  /** A fingerprint of the pull requests that `review` is about. */
  pulls?: string;
  /** Why the run ended. */
  ending: string;
  /** Why the usage gate is closed, if that ended the run. Markdown that is safe to post. */
  gate: string | null;
  usage: string | null;
  /** Repos that run without the sandbox. */
  unconfined: string[];
  /** The address of the repo in which it is posted. */
  repoUrl: string;
  /** Calls the owner, when ralph posts from another account. */
  mention?: string | null;
}

const ROOM = 56_000;
const PLAN_ROOM = 28_000;
const HOLDS_ROOM = 5000;
const MOST_URGENT = 8;
const MOST_UNFOLDED = 5;
const ENTRY_FOR_HOLD: Partial<Record<HoldReason, Entry["kind"]>> = {
  "job-failing": "paused",
  "needs-decision": "asked",
  "needs-attention": "attention",
};

export function digestKey(night: string): string {
  return `digest/${night}`;
}

/** Changes only when something else is held, or for another reason. */
export function heldFingerprint(holds: readonly Hold[]): string {
  const lasting = holds.filter((hold) => !isBrief(hold));
  const essence = lasting.map(
    ({ repo, number, reason, detail }) => `${repo}#${number} ${reason} ${reason === "gate" ? detail : ""}`,
  );
  return fingerprint(essence.sort().join("\n"), 10);
}

/** Changes only when the review plan reads differently. */
export function planFingerprint(review: Review): string {
  return fingerprint(renderReview(review, PLAN_ROOM) ?? "", 10);
}

export function renderDigest(digest: Digest): string {
  const { night, previous, events, holds, review, ending, usage, unconfined, mention } = digest;
  const unlink = (markdown: string): string => withoutBacklinks(markdown, digest.repoUrl);
  const kept = previous?.entries ?? [];
  const entries = planEntries(kept, events, night).map((entry) => ({ ...entry, text: unlink(entry.text) }));
  const room = ROOM - 2 * HOLDS_ROOM - unlink(renderReview(review, PLAN_ROOM) ?? "").length;
  const shown = entries.slice(entries.length - fitting(entries.map(renderMarkedEntry).reverse(), room).length);
  const groups = groupEntries(shown, kept, { holds, review });
  const latest = latestOf(shown);
  const unlisted = holds.filter((hold) => !isBrief(hold) && !isAsked(review, hold) && !isReportedIn(latest, hold));
  const plan = renderReview(review, PLAN_ROOM, renderUrgent(groups.urgent, unlisted.filter(needsOwner)));
  const history = renderHistory(groups);
  const isHeldBy = (wanted: HoldReason): boolean => holds.some(({ reason }) => reason === wanted);
  // Once the window closes, it is what holds the queue. The owner still wants to know what ended the night.
  const earlierGate = isHeldBy("window") && !isHeldBy("gate") ? previous?.gate : null;
  const date = new Date(night).toLocaleDateString("en-GB", {
    weekday: "long",
    day: "numeric",
    month: "long",
    timeZone: "UTC",
  });
  return renderPost(
    {
      key: digestKey(night),
      held: heldFingerprint(holds),
      pulls: digest.pulls,
      plan: planFingerprint(review),
      gate: earlierGate ?? digest.gate ?? null,
    },
    paragraphs(
      `### Night of ${date}`,
      plan && unlink(plan),
      plan && history && "#### What happened",
      shown.length < entries.length && "Earlier entries no longer fit here.",
      history,
      unlink(renderHolds(unlisted.filter((hold) => !needsOwner(hold))) ?? ""),
      "---",
      [
        earlierGate && `Earlier: the usage gate was closed. ${earlierGate}`,
        `Run ended: ${ending}`,
        usage,
        unconfined.length > 0 && `⚠️ The sandbox is off for ${unconfined.join(", ")}.`,
      ]
        .filter(Boolean)
        .join("\n"),
      mention,
    ),
  );
}

/** The entries and the holds that wait for the owner, apart from questions. Empty if there are none. */
function renderUrgent(entries: readonly Entry[], holds: readonly Hold[]): string {
  const lines = holds.map((hold) => `${renderSubject(hold)}: ${hold.detail}`);
  const total = entries.length + holds.length;
  const [first, rest] = [entries.slice(0, MOST_URGENT), entries.slice(MOST_URGENT)];
  return paragraphs(
    total > 0 && `#### ⚠️ Needs you (${total})`,
    ...first.map(renderMarkedEntry),
    fold(`${rest.length} more`, rest),
    holds.length > MOST_URGENT ? collapsed(`${holds.length} held`, renderFitting(lines)) : renderFitting(lines),
  );
}

/** After a long night, what went well is folded. */
function renderHistory({ routine, others, resolved, advice }: EntryGroups): string {
  const summary = ROUTINE.flatMap((kind) => {
    const amount = routine.filter((entry) => entry.kind === kind).length;
    return amount > 0 ? `${amount} ${kind}` : [];
  }).join(", ");
  const isLong = routine.length > MOST_UNFOLDED;
  const inSight = [...(isLong ? [] : routine), ...others].sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
  return paragraphs(
    isLong && fold(summary, routine),
    ...inSight.map(renderMarkedEntry),
    fold(`${resolved.length} resolved since`, resolved),
    fold(`${count(advice.length, "setting")} that you may want to change`, advice),
  );
}

function fold(summary: string, entries: readonly Entry[]): string | null {
  return entries.length > 0 ? collapsed(summary, paragraphs(...entries.map(renderMarkedEntry))) : null;
}

function isAsked({ questions }: Review, hold: Hold): boolean {
  return questions.some(({ repo, number }) => repo === hold.repo && number === hold.number);
}

/** Whether tonight's entries already say that this waits for the owner. */
function isReportedIn(entries: readonly Entry[], { repo, number, reason }: Hold): boolean {
  return entries.some(({ kind, subject }) => subject === `${repo}#${number}` && kind === ENTRY_FOR_HOLD[reason]);
}

function renderHolds(holds: readonly Hold[]): string | null {
  const groups = new Map<string, Hold[]>();
  for (const hold of holds) {
    // The gate's reason is given once, as why the run ended.
    const detail = hold.reason === "gate" ? "Waits for the usage gate." : hold.detail;
    (groups.get(detail) ?? groups.set(detail, []).get(detail))?.push(hold);
  }
  const lines = [...groups].flatMap(([detail, group]) =>
    group.length > 3
      ? [`${renderNumbers(group)}: ${detail}`]
      : group.map((hold) => `${renderSubject(hold)}: ${detail}`),
  );
  const list = renderFitting(lines);
  if (lines.length === 0) return null;
  return lines.length > 8 ? collapsed(`<b>Held (${holds.length})</b>`, list) : `**Held**\n${list}`;
}

function renderFitting(lines: readonly string[]): string {
  const shown = fitting(lines, HOLDS_ROOM);
  const left = lines.length - shown.length;
  return bullets(left > 0 ? [...shown, `and ${left} more; see \`ralph run --dry-run\``] : shown);
}

function renderSubject({ repo, number, title, url }: Hold): string {
  return number === null ? `**${repo}**` : `[${repo}#${number}](${url}) — ${literalTitle(title, 60)}`;
}

function renderNumbers(group: readonly Hold[]): string {
  const links = group
    .slice(0, 5)
    .map(({ repo, number, url }) => (number === null ? repo : `[${repo}#${number}](${url})`));
  return links.join(", ") + (group.length > 5 ? ` and ${count(group.length - 5, "other")}` : "");
}

function fitting(items: readonly string[], room: number): string[] {
  let left = room;
  return items.filter((item) => {
    left -= item.length + 3;
    return left >= 0;
  });
}
