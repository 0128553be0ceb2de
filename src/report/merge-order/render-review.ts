import { renderFlags } from "../../evidence/flag.ts";
import {
  bullets,
  collapsed,
  inlineCode,
  literal,
  literalLine,
  literalTitle,
  outputBlock,
  paragraphs,
  safeInline,
} from "../../text/escape.ts";
import { count, tail } from "../../text/plain-text.ts";
import { GROUPS, QUICK_BY_ITSELF } from "./plan-review.ts";
import type { Question, RepoReview, Review, ReviewItem } from "./review.ts";

export const HEADINGS: Record<ReviewItem["group"], { icon: string; words: string }> = {
  quick: { icon: "🟢", words: "Quick merges" },
  care: { icon: "🟡", words: "Need care" },
  wait: { icon: "🔴", words: "Must wait" },
};

/** With more pull requests than this, each repo's list is folded. */
const MOST_UNFOLDED = 12;
const MOST_QUESTIONS = 5;
const MOST_QUESTION_LINES = 4;
const MOST_FLAGS = 3;

interface Layout {
  /** The longest that any one list gets. */
  most: number;
  folds: boolean;
}

/** The plan as GitHub Markdown of at most `room` characters, with `urgent` below its questions. Null if it is empty. */
export function renderReview(review: Review, room: number, urgent = ""): string | null {
  for (let most = 100; most > 0; most = Math.floor(most * 0.7)) {
    const text = renderUpTo(review, most, urgent);
    if (text.length - urgent.length <= room) return text || null;
  }
  return paragraphs(urgent, "The review plan is too long to show here. Run `ralph review`.");
}

function renderUpTo({ questions, repos, failures }: Review, most: number, urgent: string): string {
  const layout = { most, folds: repos.flatMap(({ items }) => items).length > MOST_UNFOLDED };
  const together = repos.flatMap((repo) => renderTogether(repo, layout) ?? []);
  return paragraphs(
    renderQuestions(questions, most),
    urgent,
    ...GROUPS.map((group) => renderGroup(group, repos, layout)),
    together.length > 0 && paragraphs("#### Merged together", ...together),
    ...failures.map(({ repo, error }) => `⚠️ **${repo}** has no review plan. ${literal(error, 300)}`),
  );
}

/** Null if there are none. */
export function renderQuestions(questions: readonly Question[], most: number): string | null {
  if (questions.length === 0) return null;
  const lines = questions.map(({ repo, number, title, url, text, recommendation }) =>
    [
      `[${repo}#${number}](${url}) ${literalTitle(title, 60)}`,
      ...renderAsked(text),
      recommendation && `Recommended: ${literal(recommendation, 200)}`,
    ]
      .filter(Boolean)
      .join("\n  "),
  );
  const rest = capped(lines.slice(MOST_QUESTIONS), most);
  return paragraphs(
    `#### ❓ Questions (${questions.length})\n${bullets(lines.slice(0, MOST_QUESTIONS))}`,
    rest.length > 0 && collapsed(`${questions.length - MOST_QUESTIONS} more`, bullets(rest)),
  );
}

/** The first line in bold, and the next few as they were, since those are often a list of choices. */
function renderAsked(text: string): string[] {
  const [first, ...rest] = text.split("\n").filter((line) => line.trim());
  const shown = rest.slice(0, MOST_QUESTION_LINES).map((line) => literalLine(line, 100));
  return first ? [`**${literal(first, 200)}**`, ...shown, rest.length > MOST_QUESTION_LINES ? "…" : ""] : [];
}

function renderGroup(group: ReviewItem["group"], repos: readonly RepoReview[], { most, folds }: Layout): string | null {
  const lists = repos
    .map((repo) => ({ repo, items: repo.items.filter((item) => item.group === group) }))
    .filter(({ items }) => items.length > 0);
  const total = lists.flatMap(({ items }) => items).length;
  if (total === 0) return null;
  const blocks = lists.map(({ repo, items }) => {
    const shown = items.slice(0, most).map((item) => renderItem(item, repo));
    // The numbers run on from one group to the next, because together they are the merge order.
    const first = repo.items.indexOf(items[0] as ReviewItem) + 1;
    const list = paragraphs(
      shown.map((text, index) => listItem(group === "wait" ? "-" : `${first + index}.`, text)).join("\n"),
      items.length > most && more(items.length - most),
    );
    const flagged = items.filter(({ change }) => change.flags.length > 0).length;
    return underName(repo, list, folds && `${count(items.length, "PR")}${flagged > 0 ? `, ${flagged} with 🚩` : ""}`);
  });
  return paragraphs(`#### ${HEADINGS[group].icon} ${HEADINGS[group].words} (${total})`, ...blocks);
}

function renderItem(item: ReviewItem, repo: RepoReview): string {
  const flags = renderFlags(item.change, repo.url).map((flag) => `🚩 ${flag}`);
  return [
    ...(item.chain?.[0] === item.number ? [`🔗 **A chain of ${item.chain.length}**, to merge in order`] : []),
    `[#${item.number}](${item.url}) ${literalTitle(item.title, 70)}`,
    renderGist(item),
    ...flags.slice(0, MOST_FLAGS),
    ...(flags.length > MOST_FLAGS ? [`🚩 and ${flags.length - MOST_FLAGS} more`] : []),
  ].join("\n");
}

/** One line: its place in a chain, its size, and then the evidence for a quick merge, or else why it is none. */
export function renderGist({ change: { size }, group, evidence = [], reasons, number, chain }: ReviewItem): string {
  const place = chain ? [`🔗 ${chain.indexOf(number) + 1} of ${chain.length}`] : [];
  const isQuick = group === "quick" || reasons.includes(QUICK_BY_ITSELF);
  const files = count(size.files, "file");
  const lines = `+${size.additions} −${size.deletions}, ${files}`;
  return [...place, lines, ...(isQuick ? evidence : []), ...reasons.filter((it) => it !== files)].join(" · ");
}

/** What is true of a repo's pull requests taken together, as Markdown. */
export function renderNotes({ items, hotFiles, together, url }: RepoReview): string[] {
  const links = (numbers: readonly number[]): string =>
    capped(
      numbers.map((number) => `[#${number}](${url}/pull/${number})`),
      6,
      (left) => `${left} more`,
    ).join(", ");
  const ordered = items.filter(({ group }) => group !== "wait").length;
  const unverified = together.error
    ? `, but could not be verified together. ${safeInline(together.error, 400)}`
    : ", but have not been verified together.";
  const outcome = together.kind === "passed" ? ", and pass `verify` together ✅" : unverified;
  return [
    ...together.failures.map(({ numbers }) => {
      if (numbers.length === 0) return "❌ `verify` fails on the base itself.";
      if (numbers.length === 1) return `❌ ${links(numbers)} breaks \`verify\`.`;
      return `❌ One of ${links(numbers)} breaks \`verify\`. The search ran out of time.`;
    }),
    ...(ordered > 1 ? [`The ${ordered} numbered PRs merge cleanly in order${outcome}`] : []),
    ...hotFiles
      .slice(0, 3)
      .map(
        ({ path, numbers }) =>
          `${inlineCode(path, 60)} keeps colliding (${links(numbers)}). Chain the issues that change it with \`After #N\`.`,
      ),
  ];
}

function renderTogether(repo: RepoReview, { most, folds }: Layout): string | null {
  const { kind, failures } = repo.together;
  const notes = renderNotes(repo);
  if (notes.length === 0) return null;
  const outputs = failures.slice(0, 3).map(({ numbers, output }) => {
    const end = tail(output.trim() || "It printed nothing.", Math.max(200, most * 15));
    return collapsed(`Output${numbers.length === 1 ? ` with PR ${numbers}` : ""}`, outputBlock(end));
  });
  const verdict = failures.length > 0 ? "❌ verify breaks" : kind === "passed" ? "✅ verified" : "not verified";
  const gist = verdict + (repo.hotFiles.length > 0 ? `, ${count(repo.hotFiles.length, "crowded file")}` : "");
  return underName(repo, paragraphs(bullets(notes), ...outputs), folds && gist);
}

/** Given a `gist`, the rest is folded behind it. */
function underName(repo: RepoReview, markdown: string, gist: string | false): string {
  if (!gist) return paragraphs(`**${nameOf(repo)}**`, markdown);
  return collapsed(
    `<b>${repo.repo}</b> · ${gist}`,
    paragraphs(repo.into && `Into ${inlineCode(repo.into)}:`, markdown),
  );
}

export function nameOf({ repo, into }: RepoReview): string {
  return into ? `${repo} into ${inlineCode(into)}` : repo;
}

function listItem(marker: string, text: string): string {
  return `${marker} ${text.replaceAll("\n", `\n${" ".repeat(marker.length + 1)}`)}`;
}

function capped(lines: readonly string[], most: number, rest = more): string[] {
  return lines.length > most ? [...lines.slice(0, most), rest(lines.length - most)] : [...lines];
}

function more(left: number): string {
  return `and ${left} more; see \`ralph review\``;
}
