import { ICONS } from "../../model/event.ts";
import { type Hold, type HoldReason, isBrief } from "../../model/hold.ts";
import { type Entry, entryId, renderMarkedEntry, renderPost } from "../../posts/post.ts";
import type { StoredEvent } from "../../store/events.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { bullets, collapsed, literal, paragraphs } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { renderReview } from "../merge-order/render-review.ts";
import type { Review } from "../merge-order/review.ts";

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
  /** Calls the owner, when ralph posts from another account. */
  mention?: string | null;
}

const ROOM = 56_000;
const PLAN_ROOM = 28_000;
const HOLDS_ROOM = 10_000;
const MOST_UNFOLDED = 5;
/** What these entries tell of is also in the review plan. */
const ROUTINE: Entry["kind"][] = ["opened", "revised", "asked"];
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
  const kept = previous?.entries ?? [];
  const added = events.map(entryOf).filter(({ id }) => !kept.some((entry) => entry.id === id));
  const entries = markFollowedUp([...kept, ...added]);
  const plan = renderReview(review, PLAN_ROOM);
  const room = ROOM - HOLDS_ROOM - (plan?.length ?? 0);
  const shown = entries.slice(entries.length - fitting(entries.map(renderMarkedEntry).reverse(), room).length);
  const latest = latestOf(shown);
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
      plan,
      plan && shown.length > 0 && "#### What happened",
      shown.length < entries.length && "Earlier entries no longer fit here.",
      ...foldRoutine(shown),
      renderHolds(holds.filter((hold) => !isBrief(hold) && !isAsked(review, hold) && !isReportedIn(latest, hold))),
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

/** Entries are paragraphs, because in a list GitHub would print each issue's title a second time. */
function entryOf({ key, event }: StoredEvent): Entry {
  const { kind, repo, number, title, link, text, notes } = event;
  const pull = link && /\/pull\/(\d+)$/.exec(link.url)?.[1];
  const subject = number === null ? repo : `${repo}#${number}`;
  const headline = `${ICONS[kind]} ${subject}${number === null ? "" : ` — ${literal(title, 100)}`}`;
  const lines = [link ? `${headline} → [${link.label}](${link.url})` : headline, text, ...notes];
  return {
    id: entryId(key),
    kind,
    subject,
    ...(pull && { pull: `${repo}#${pull}` }),
    text: lines.filter(Boolean).join("\n"),
  };
}

/** The entries that no later one follows up, on their issue or on the pull request that they opened. */
function latestOf(entries: readonly Entry[]): Entry[] {
  const last = new Map(entries.map(({ subject }, index) => [subject, index]));
  return entries.filter(
    ({ subject, pull = "" }, index) => last.get(subject) === index && (last.get(pull) ?? 0) <= index,
  );
}

/** A question or a warning that a later entry follows up no longer calls for the owner, and must not look as if it did. */
function markFollowedUp(entries: readonly Entry[]): Entry[] {
  const latest = new Set(latestOf(entries));
  return entries.map((entry) => {
    const isStale = (entry.kind === "asked" || entry.kind === "attention") && !latest.has(entry);
    return isStale ? { ...entry, text: `${entry.text.split("\n", 1)[0]}\nFollowed up below.` } : entry;
  });
}

/** After a long night, only what is still wrong stays in sight. Each subject's entries keep their order. */
function foldRoutine(entries: readonly Entry[]): string[] {
  const isRoutine = ({ kind }: Entry): boolean => ROUTINE.includes(kind);
  if (entries.filter(isRoutine).length <= MOST_UNFOLDED) return entries.map(renderMarkedEntry);
  const summary = ROUTINE.flatMap((kind) => {
    const amount = entries.filter((entry) => entry.kind === kind).length;
    return amount > 0 ? `${amount} ${kind}` : [];
  }).join(", ");
  const inSight = latestOf(entries).filter((entry) => !isRoutine(entry));
  const folded = entries.filter((entry) => !inSight.includes(entry));
  return [collapsed(summary, paragraphs(...folded.map(renderMarkedEntry))), ...inSight.map(renderMarkedEntry)];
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
  const shown = fitting(lines, HOLDS_ROOM);
  const list = bullets(
    shown.length < lines.length
      ? [...shown, `and ${lines.length - shown.length} more; see \`ralph run --dry-run\``]
      : shown,
  );
  if (lines.length === 0) return null;
  return lines.length > 8 ? collapsed(`<b>Held (${holds.length})</b>`, list) : `**Held**\n${list}`;
}

function renderSubject({ repo, number, title, url }: Hold): string {
  return number === null ? `**${repo}**` : `[${repo}#${number}](${url}) — ${literal(title, 60)}`;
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
