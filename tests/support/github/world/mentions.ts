import type { Issue, Pull, Repo } from "./model.ts";
import { findIssue, type World } from "./world.ts";

const NAME = String.raw`[\w.-]+/[\w.-]+`;
const REFERENCE = String.raw`(?:(?<![\w/&])(?:(${NAME})?#|GH-)|(https?://[^/\s]+)/(${NAME})/(?:issues|pull)/)(\d+)\b`;
const MENTION = new RegExp(REFERENCE, "gi");
const CLOSING = new RegExp(String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+${REFERENCE}`, "gi");
const CODE = /^ {0,3}(`{3,}|~{3,})[^\n]*\n[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|(`+)[^`\n](?:[^\n]*?[^`\n])?\2(?!`)/gm;

function referenced(world: World, home: Repo, text: string, pattern: RegExp): Issue[] {
  const found = [...text.matchAll(pattern)].flatMap(([, shortName, origin, linkedName, number]) => {
    if (origin && origin !== world.origin) return [];
    const name = shortName ?? linkedName;
    const repo = name ? world.findRepo(name) : home;
    return (repo && findIssue(repo, Number(number))) ?? [];
  });
  return [...new Set(found)];
}

export function mentionedIn(world: World, home: Repo, markdown: string): Issue[] {
  return referenced(world, home, markdown.replace(CODE, "…"), MENTION);
}

/** A commit message is not Markdown, so backticks defuse nothing in it. */
export function closedByMessage(world: World, home: Repo, message: string): Issue[] {
  return referenced(world, home, message, CLOSING);
}

/** Keywords count only while the pull request targets the default branch. */
export function closedByPull(world: World, issue: Pull): Issue[] {
  if (issue.pull.baseRef !== issue.repo.defaultBranch) return [];
  return referenced(world, issue.repo, issue.body.replace(CODE, "…"), CLOSING).filter((target) => !target.pull);
}
