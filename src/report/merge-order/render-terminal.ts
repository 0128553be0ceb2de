import { describePackages, FLAG_NAMES, type Flag } from "../../evidence/flag.ts";
import { markdownToText } from "../../text/parse.ts";
import { oneLine, renderName, tail, terminalText, truncate } from "../../text/plain-text.ts";
import { GROUPS, orderOf } from "./plan-review.ts";
import { HEADINGS, nameOf, renderGist, renderNotes } from "./render-review.ts";
import type { Question, RepoReview, Review, ReviewItem } from "./review.ts";

export function renderReviewText({ questions, repos, failures }: Review): string {
  const groups = GROUPS.map((group) =>
    section(
      HEADINGS[group].words,
      repos.flatMap((repo) => repo.items.filter((it) => it.group === group).map((item) => renderItem(item, repo))),
    ),
  );
  const sections = [
    section("Questions", questions.map(renderQuestion)),
    ...groups,
    section("Merged together", repos.flatMap(renderTogether)),
    section(
      "No plan",
      failures.map(({ repo, error }) => [`${repo}: ${oneLine(error)}`]),
    ),
  ];
  return sections.filter(Boolean).join("\n\n") || "No question and no pull request is waiting for you.";
}

function section(heading: string, entries: string[][]): string {
  const lines = entries.flatMap((entry) => entry.map((line, index) => `${index === 0 ? "  " : "      "}${line}`));
  return entries.length > 0 ? [`${heading}:`, ...lines].join("\n") : "";
}

function renderQuestion({ repo, number, title, text, recommendation, url }: Question): string[] {
  const advice = recommendation ? `Recommended: ${truncate(oneLine(recommendation), 300)}` : "";
  return [renderName({ repo, number, title }), truncate(oneLine(text), 300), advice, url].filter(Boolean);
}

function renderItem(item: ReviewItem, { repo, items }: RepoReview): string[] {
  const place = item.group === "wait" ? "-" : `${items.indexOf(item) + 1}.`;
  return [
    `${place.padEnd(3)} ${renderName({ ...item, repo })}`,
    markdownToText(renderGist(item)),
    ...item.change.flags.map(renderFlag),
    item.url,
  ];
}

function renderFlag(flag: Flag): string {
  const { kind, path, line, count } = flag;
  const packages = describePackages(flag, oneLine);
  const details = oneLine(`${packages && `${packages} in `}${path}:${line}`);
  return `! ${FLAG_NAMES[kind]}${count > 1 ? ` (${count})` : ""}${path && `: ${details}`}`;
}

function renderTogether(repo: RepoReview): string[][] {
  // The notes start with the failures, in their order.
  return renderNotes(repo).map((note, index) => {
    const output = terminalText(repo.together.failures[index]?.output ?? "").trim();
    return [markdownToText(`${nameOf(repo)}: ${note}`), ...(output ? tail(output, 2000).split("\n") : [])];
  });
}

export function renderReviewJson({ questions, repos, failures }: Review): object {
  return {
    questions: questions.map(({ repo, number, title, text, recommendation = null, url }) => ({
      repo,
      number,
      title,
      question: text,
      recommendation,
      url,
    })),
    repos: repos.map((review) => ({
      repo: review.repo,
      into: review.into,
      order: orderOf(review).map(({ number }) => number),
      pulls: review.items.map(
        ({
          number,
          title,
          url,
          group,
          change,
          verified,
          checks,
          reasons,
          evidence = [],
          collidesWith,
          below = [],
        }) => ({
          number,
          title,
          url,
          group,
          ...change.size,
          verified,
          checks,
          reasons: reasons.map(markdownToText),
          evidence: evidence.map(markdownToText),
          flags: change.flags,
          collides_with: collidesWith.map(({ isByRule, ...rest }) => ({ ...rest, ...(isByRule && { by_rule: true }) })),
          builds_on: below,
        }),
      ),
      hot_files: review.hotFiles,
      together: review.together,
    })),
    failures: failures.map(({ repo, error }) => ({ repo, error })),
  };
}
