import type { Issue } from "../../github/issues.ts";
import type { Pull } from "../../github/pulls.ts";
import { readSubject } from "../../github/subject.ts";
import { issueOfOwnPull } from "../../model/branch-names.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { peopleInPull, type Trust, writtenOn } from "../../model/trust.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { loadTrust } from "../../observe/trust.ts";
import { planSources, withoutSources } from "../../plan/plan-sources.ts";
import { renderLeftOut } from "../../plan/render-left-out.ts";
import { paragraphs } from "../../text/escape.ts";
import { count } from "../../text/plain-text.ts";
import { renderClosedPull } from "./render-briefing.ts";

interface ClosedPulls {
  pulls: Pull[];
  /** The repo's, and that of all who wrote on them. */
  trust: Trust;
  text: string;
  leftOut: string[];
}

const MOST_PULLS = 5;
/** The pull requests share this room for their comments. */
const COMMENTS_LIMIT = 60_000;

/** ralph's pull requests for an issue that were closed without a merge, oldest first. GitHub alone remembers them. */
export async function loadClosedPulls(
  run: RunContext,
  repo: RepoSnapshot,
  issue: Issue | undefined,
): Promise<ClosedPulls> {
  const { viewer } = repo;
  if (!issue) return { pulls: [], trust: repo.trust, text: "", leftOut: [] };
  const links = issue.pulls.filter((it) => it.state === "CLOSED" && issueOfOwnPull(it, viewer) === issue.number);
  const pulls: Pull[] = [];
  for (const link of links.slice(-MOST_PULLS)) {
    const onBranch = await readSubject(githubOf(run, repo), repo.name, issue.number, link.branch);
    pulls.push(...onBranch.pulls.filter(({ number }) => number === link.number));
  }
  const logins = pulls.flatMap((pull) => [pull.author, ...peopleInPull(pull)]);
  const trust = new Map([...repo.trust, ...(await loadTrust(run, repo, logins))]);
  const readers = { ...repo, trust };
  const sections = pulls.map((pull) => {
    const sources = planSources(pull, writtenOn(pull), readers);
    const parts = renderLeftOut(null, withoutSources(writtenOn(pull), sources), trust, viewer);
    return {
      text: renderClosedPull(pull, sources, readers, Math.floor(COMMENTS_LIMIT / pulls.length)),
      leftOut: parts.length > 0 ? [`in ${repo.name}#${pull.number}, ${parts.join(" and ")}`] : [],
    };
  });
  const older = links.length - MOST_PULLS;
  return {
    pulls,
    trust,
    text: paragraphs(...sections.map(({ text }) => text)),
    leftOut: [
      ...(older > 0 ? [`${count(older, "closed pull request")} before the last ${MOST_PULLS}`] : []),
      ...sections.flatMap(({ leftOut }) => leftOut),
    ],
  };
}
