import { bullets, collapsed, inlineCode, literal, outputBlock, paragraphs } from "../../markdown/escape.ts";
import { count, tail } from "../../markdown/plain-text.ts";
import { renderFlags } from "../flags/render-flags.ts";
import type { Question, RepoReview, Review, ReviewItem } from "./review.ts";

export const HEADINGS: Record<ReviewItem["group"], { icon: string; words: string }> = {
  quick: { icon: "🟢", words: "Quick merges" },
  care: { icon: "🟡", words: "Need care" },
  wait: { icon: "🔴", words: "Must wait" },
};
export const GROUPS = Object.keys(HEADINGS) as ReviewItem["group"][];

/** With more pull requests than this, each repo's list is folded. */
const MOST_UNFOLDED = 12;
const MOST_QUESTIONS = 5;
const MOST_FLAGS = 3;

/** The plan as GitHub Markdown of at most `room` characters. Null if nothing waits for the owner. */
export function renderReview(review: Review, room: number): string | null {
  for (let most = 100; most > 0; most = Math.floor(most * 0.7)) {
    const text = renderUpTo(review, most);
    if (text.length <= room) return text || null;
  }
  return "The review plan is too long to show here. Run `ralph review`.";
}

/** `most` is the longest that any one list gets. */
function renderUpTo({ questions, repos, failures }: Review, most: number): string {
  const total = repos.flatMap(({ items }) => items).length;
  const notes = [
    ...repos.flatMap((repo) => renderNotes(repo).map((note) => `**${nameOf(repo)}**: ${note}`)),
    ...failures.map(({ repo, error }) => `**${repo}**: no review plan. ${literal(error, 300)}`),
  ];
  return paragraphs(
    renderQuestions(questions, most),
    ...GROUPS.map((group) => renderGroup(group, repos, { most, folds: total > MOST_UNFOLDED })),
    notes.length > 0 && `#### Merged together\n${bullets(capped(notes, Math.max(10, most)))}`,
    ...repos.flatMap((repo) => renderOutputs(repo, most * 15)),
  );
}

/** Null if there are none. */
export function renderQuestions(questions: readonly Question[], most: number): string | null {
  if (questions.length === 0) return null;
  const lines = questions.map(({ repo, number, title, url, text }) =>
    [`[${repo}#${number}](${url}) ${literal(title, 60)}`, text && `**${literal(text, 200)}**`]
      .filter(Boolean)
      .join("\n  "),
  );
  const rest = capped(lines.slice(MOST_QUESTIONS), most);
  return paragraphs(
    `#### ❓ Questions (${questions.length})\n${bullets(lines.slice(0, MOST_QUESTIONS))}`,
    rest.length > 0 && collapsed(`${questions.length - MOST_QUESTIONS} more`, bullets(rest)),
  );
}

function renderGroup(
  group: ReviewItem["group"],
  repos: readonly RepoReview[],
  { most, folds }: { most: number; folds: boolean },
): string | null {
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
    if (!folds) return paragraphs(`**${nameOf(repo)}**`, list);
    const flagged = items.filter(({ change }) => change.flags.length > 0).length;
    const summary = `<b>${repo.repo}</b> · ${items.length}${flagged > 0 ? ` · 🚩 ${flagged}` : ""}`;
    return collapsed(summary, paragraphs(repo.into && `Into ${inlineCode(repo.into)}:`, list));
  });
  return paragraphs(`#### ${HEADINGS[group].icon} ${HEADINGS[group].words} (${total})`, ...blocks);
}

function renderItem(item: ReviewItem, repo: RepoReview): string {
  const flags = renderFlags(item.change, repo.url).map((flag) => `🚩 ${flag}`);
  return [
    `[#${item.number}](${item.url}) ${literal(item.title, 70)}`,
    [renderSize(item), ...item.reasons].join(" · "),
    ...flags.slice(0, MOST_FLAGS),
    ...(flags.length > MOST_FLAGS ? [`🚩 and ${flags.length - MOST_FLAGS} more`] : []),
  ].join("\n");
}

export function renderSize({ change: { size } }: ReviewItem): string {
  return `+${size.additions} −${size.deletions}, ${count(size.files, "file")}`;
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
  const outcome = { passed: ", and pass `verify` together ✅", unknown: ".", "base-fails": "." }[together.kind];
  return [
    ...together.failures.map(({ numbers }) => {
      if (numbers.length === 0) return "❌ `verify` fails on the base itself.";
      if (numbers.length === 1) return `❌ ${links(numbers)} breaks \`verify\`.`;
      return `❌ one of ${links(numbers)} breaks \`verify\`. The search ran out of time.`;
    }),
    ...(ordered > 1 ? [`the ${ordered} numbered PRs merge cleanly in order${outcome}`] : []),
    ...hotFiles
      .slice(0, 3)
      .map(
        ({ path, numbers }) =>
          `${inlineCode(path, 60)} keeps colliding (${links(numbers)}). Chain the issues that change it with \`After #N\`.`,
      ),
  ];
}

function renderOutputs({ repo, together }: RepoReview, room: number): string[] {
  return together.failures.slice(0, 3).map(({ numbers, output }) => {
    const end = tail(output.trim() || "It printed nothing.", Math.max(200, room));
    return collapsed(
      `Output of <code>verify</code>: ${repo}${numbers.length === 1 ? `, PR ${numbers}` : ""}`,
      outputBlock(end),
    );
  });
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
