import { listIssuesBy, updateIssue } from "../../../github/own-issues.ts";
import { pollRepos } from "../../../github/poll.ts";
import { closePull } from "../../../github/pull-writes.ts";
import { readSubject } from "../../../github/subject.ts";
import { isOwnLogin } from "../../../model/viewer.ts";
import { parseKey } from "../../../posts/post.ts";
import { describeError } from "../../../system/user-error.ts";
import type { RepoRuntime } from "../../../workspace/repo-runtime.ts";
import { type Check, fail, ok } from "../../check.ts";
import { ISSUE_KEY, isRehearsalBranch, rehearsalBranch } from "./marks.ts";

/** The numbers of the issues and pull requests that rehearsals have opened. */
export interface Opened {
  issues: number[];
  pulls: number[];
}

/**
 * Closes what this rehearsal knows it opened, and any other that GitHub lists: a request that was cut short may have
 * been carried out, and a rehearsal that was killed has closed nothing.
 */
export async function* cleanUp(repo: RepoRuntime, known: Opened): AsyncGenerator<Check> {
  const { github, name, url } = repo;
  const problems: string[] = [];
  const note = (what: string, error: unknown): void => void problems.push(`${what}. ${describeError(error)}`);
  const listed = await listOpened(repo).catch((error: unknown) => note("ralph could not list what is open", error));
  const issues = [...new Set([...known.issues, ...(listed?.issues ?? [])])];
  const pulls = [...new Set([...known.pulls, ...(listed?.pulls ?? [])])];
  for (const number of pulls)
    await closePull(github, name, number).catch((error: unknown) => note(`${url}/pull/${number} is still open`, error));
  for (const number of issues) {
    await updateIssue(github, name, number, { state: "closed" }).catch((error: unknown) =>
      note(`${url}/issues/${number} is still open`, error),
    );
  }
  const closed = [...issues, ...pulls].map((number) => `#${number}`).join(", ");
  yield problems.length > 0
    ? fail(`${name} clean-up`, problems.join("\n"), "Close what is open by hand, or rehearse again.")
    : ok(`${name} clean-up`, closed ? `closed ${closed}` : "nothing was opened");
  for (const issue of issues) yield* linkToBranch(repo, issue);
}

async function listOpened({ github, name, id, labels, viewer }: RepoRuntime): Promise<Opened> {
  const issues = await listIssuesBy(github, id, viewer.login, "OPEN");
  const [poll] = await pollRepos(github, [{ name, labels }]);
  if (poll?.kind === "failed") throw poll.error;
  const pulls = poll?.kind === "listed" ? poll.pulls : [];
  return {
    issues: issues.filter((it) => parseKey(it, viewer)?.key.startsWith(`${ISSUE_KEY}/`)).map((it) => it.number),
    pulls: pulls
      .filter((it) => !it.isCrossRepository && isOwnLogin(it.author, viewer) && isRehearsalBranch(it.branch))
      .map((it) => it.number),
  };
}

/** If GitHub cannot say whether the branch exists, the link is given all the same. */
async function* linkToBranch({ github, name, url }: RepoRuntime, issue: number): AsyncGenerator<Check> {
  const branch = rehearsalBranch(issue);
  const subject = await readSubject(github, name, issue, branch).catch(() => null);
  if (subject && !subject.branchTip) return;
  const link = `${url}/branches/all?query=${encodeURIComponent(branch)}`;
  yield ok(`${name} branch`, `ralph deletes no branch, so delete ${branch} yourself: ${link}`);
}
