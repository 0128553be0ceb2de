import { readSubject } from "../../github/subject.ts";
import type { IssueView, RepoSnapshot } from "../../model/snapshot.ts";
import { admitIssue, peopleInIssue } from "../../model/trust.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { loadTrust } from "../../observe/trust.ts";
import { referenceKey } from "../../plan/parse-references.ts";
import { fenced, paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";
import { renderThread, TRIMMED } from "./render-briefing.ts";

const TEXT_LIMIT = 15_000;

/**
 * The issue that this one is a part of, if a trusted person approved its text with `ready`. Null for any other parent,
 * which is then treated as a linked issue.
 */
export async function loadParentSection(
  run: RunContext,
  repo: RepoSnapshot,
  issue: IssueView | undefined,
): Promise<string | null> {
  const address = issue?.parent;
  if (!address || referenceKey(address) !== referenceKey({ ...address, repo: repo.name })) return null;
  const { issue: parent } = await readSubject(githubOf(run, repo), repo.name, address.number, null);
  const trust = await loadTrust(run, repo, parent ? peopleInIssue(parent, repo.labels.ready) : []);
  const approved = parent && admitIssue(parent, repo.labels.ready, trust);
  if (!parent || !approved) return null;
  return paragraphs(
    `## The parent issue, #${parent.number}`,
    "It is here for context. Your issue is one part of it, and other jobs do the other parts.",
    fenced(`${approved.title}\n\n${truncate(approved.body, TEXT_LIMIT, TRIMMED)}`.trim()),
    renderThread("Its comments:", parent.comments, { ...repo, trust }, TEXT_LIMIT),
  );
}
