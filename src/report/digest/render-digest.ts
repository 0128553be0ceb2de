import { ICONS, type NightEvent } from "../../model/event.ts";
import type { Hold, HoldReason } from "../../model/task.ts";
import { renderPost } from "../../posts/post.ts";
import type { StoredEvent } from "../../store/events.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { bullets, collapsed, literal, paragraphs } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { renderReview } from "../merge-order/render-review.ts";
import type { Review } from "../merge-order/review.ts";

export interface Digest {
  /** The night's date, such as 2026-03-09. */
  night: string;
  /** Tonight's comment as it stands. Its entries are carried over, so that no database has to remember them. */
  previous: string;
  events: StoredEvent<NightEvent>[];
  holds: Hold[];
  review: Review;
  /** Why the run ended. */
  ending: string;
  usage: string | null;
  /** Repos that run without the sandbox. */
  unconfined: string[];
  /** Calls the owner, when ralph posts from another account. */
  mention?: string | null;
}

const ENTRY_MARK = /<!-- ralph:entry \w+ -->$/;
const ROOM = 56_000;
const PLAN_ROOM = 28_000;
const HOLDS_ROOM = 10_000;
const MOST_UNFOLDED = 5;
/** What these entries tell of is also in the review plan. */
const ROUTINE = ["opened", "revised", "asked"] as const;
/** These pass within minutes, and would only make noise. */
const PASSING: HoldReason[] = ["mergeable-unknown", "ci-pending", "more-comments"];

export function isPassing({ reason }: Hold): boolean {
  return PASSING.includes(reason);
}

function entryMark(key: string): string {
  return `<!-- ralph:entry ${fingerprint(key, 10)} -->`;
}

export function digestKey(night: string): string {
  return `digest/${night}`;
}

/** Whether a digest has the entry for the event with this key. */
export function hasEntry(body: string, key: string): boolean {
  return body.includes(entryMark(key));
}

/** Changes only when something else is held, or for another reason. */
export function heldFingerprint(holds: readonly Hold[]): string {
  const lasting = holds.filter((hold) => !isPassing(hold));
  const essence = lasting.map(
    ({ repo, number, reason, detail }) => `${repo}#${number} ${reason} ${reason === "gate" ? detail : ""}`,
  );
  return fingerprint(essence.sort().join("\n"), 10);
}

export function renderDigest(digest: Digest): string {
  const { night, previous, events, holds, review, ending, usage, unconfined, mention } = digest;
  const kept = previous
    .split("\n\n")
    .map((block) => block.trim())
    .filter((block) => ENTRY_MARK.test(block));
  const known = new Set(kept.map((block) => ENTRY_MARK.exec(block)?.[0]));
  const added = events.filter(({ key }) => !known.has(entryMark(key)));
  const entries = [...kept, ...added.map(({ key, event }) => `${renderEntry(event)} ${entryMark(key)}`)];
  const plan = renderReview(review, PLAN_ROOM);
  const shown = fitting(withoutStaleCalls(entries).toReversed(), ROOM - HOLDS_ROOM - (plan?.length ?? 0)).reverse();
  const latest = [...latestOf(shown)];
  const date = new Date(night).toLocaleDateString("en-GB", {
    weekday: "long",
    day: "numeric",
    month: "long",
    timeZone: "UTC",
  });
  return renderPost(
    { key: digestKey(night), held: heldFingerprint(holds) },
    paragraphs(
      `### Night of ${date}`,
      plan,
      plan && shown.length > 0 && "#### What happened",
      shown.length < entries.length && "Earlier entries no longer fit here.",
      ...foldRoutine(shown),
      renderHolds(holds.filter((hold) => !isPassing(hold) && !isAsked(review, hold) && !isToldIn(latest, hold))),
      "---",
      [
        renderEarlierGate(previous, holds),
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

/** Once the window closes, it is what holds the queue. The owner still wants to know what ended the night. */
function renderEarlierGate(previous: string, holds: readonly Hold[]): string | null {
  const isHeldBy = (wanted: HoldReason): boolean => holds.some(({ reason }) => reason === wanted);
  const footer = previous.split("\n---\n").at(-1) ?? "";
  const why = /^(?:Run ended: the usage gate is|Earlier: the usage gate was) closed\. (.*)/m.exec(footer)?.[1];
  return why && isHeldBy("window") && !isHeldBy("gate") ? `Earlier: the usage gate was closed. ${why}` : null;
}

/** Entries are paragraphs, because in a list GitHub would print each issue's title a second time. */
export function renderEntry({ kind, repo, number, title, link, text, notes }: NightEvent): string {
  const subject = number === null ? repo : `${repo}#${number} — ${literal(title, 100)}`;
  const first = `${ICONS[kind]} ${subject}${link ? ` → [${link.label}](${link.url})` : ""}`;
  return [first, text, ...notes].filter(Boolean).join("\n");
}

function subjectOf(entry: string): string | undefined {
  return entry.split(/\s/, 2)[1];
}

/** The entries that no later one follows up, on their issue or on the pull request that they link to. */
function latestOf(entries: readonly string[]): Set<string> {
  const last = new Map(entries.map((entry, index) => [subjectOf(entry), index]));
  return new Set(
    entries.filter((entry, index) => {
      const subject = subjectOf(entry);
      const pull = /^.* → \[PR (#\d+)\]\(/.exec(entry)?.[1];
      return last.get(subject) === index && !(pull && (last.get(subject?.replace(/#\d+$/, pull)) ?? 0) > index);
    }),
  );
}

/** A question or a warning that a later entry follows up no longer calls for the owner, and must not look as if it did. */
function withoutStaleCalls(entries: readonly string[]): string[] {
  const latest = latestOf(entries);
  return entries.map((entry) => {
    const isCall = entry.startsWith(ICONS.asked) || entry.startsWith(ICONS.attention);
    if (!isCall || latest.has(entry)) return entry;
    return `${entry.split("\n", 1)[0]?.replace(ENTRY_MARK, "").trim()}\nFollowed up below. ${ENTRY_MARK.exec(entry)?.[0]}`;
  });
}

/** After a long night, only what is still wrong stays in sight. Each subject's entries keep their order. */
function foldRoutine(entries: readonly string[]): string[] {
  const kindOf = (entry: string): string | undefined => ROUTINE.find((kind) => entry.startsWith(ICONS[kind]));
  const routine = entries.filter(kindOf);
  if (routine.length <= MOST_UNFOLDED) return [...entries];
  const summary = ROUTINE.flatMap((kind) => {
    const amount = routine.filter((entry) => kindOf(entry) === kind).length;
    return amount > 0 ? `${amount} ${kind}` : [];
  }).join(", ");
  const inSight = [...latestOf(entries)].filter((entry) => !kindOf(entry));
  return [collapsed(summary, paragraphs(...entries.filter((entry) => !inSight.includes(entry)))), ...inSight];
}

function isAsked({ questions }: Review, hold: Hold): boolean {
  return questions.some(({ repo, number }) => repo === hold.repo && number === hold.number);
}

/** Whether tonight's entries already say that this waits for the owner. */
function isToldIn(entries: readonly string[], { repo, number, reason }: Hold): boolean {
  if (reason === "job-failing") return entries.some((entry) => entry.startsWith(`${ICONS.paused} ${repo}#${number} `));
  const icon = reason === "needs-decision" ? ICONS.asked : reason === "needs-attention" ? ICONS.attention : null;
  return icon !== null && entries.some((entry) => entry.startsWith(`${icon} ${repo}#${number} `));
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
