import { ensureLabelExists } from "../../github/labels.ts";
import type { RunContext } from "../../observe/context.ts";
import { pollAllRepos, type RepoListing } from "../../observe/poll-repos.ts";
import { ensureLogIssue, readLogRepo } from "../../report/log/log-issue.ts";
import { planMainLogRepo } from "../../report/log/plan-logs.ts";
import { UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import { ensureChoiceLabels } from "./choice-labels.ts";
import type { Dialogue } from "./dialogue.ts";

/** Throws unless every repo of the config can be worked on. */
export async function pollUsableRepos(run: RunContext): Promise<RepoListing[]> {
  const { listings, troubles } = await pollAllRepos(run);
  if (troubles.length === 0) return listings;
  const isPassing = troubles.some(({ reason }) => reason === "repo-unreadable");
  throw new UserError(troubles.map(({ repo, detail }) => `${repo}: ${markdownToText(detail)}`).join("\n"), {
    hint: isPassing ? "Check the network and the API's address, then try again." : "Nothing was written.",
    exitCode: isPassing ? 1 : 2,
  });
}

/** Creates the labels and the log issue that are missing, and returns the log's address. */
export async function prepareRepos(
  dialogue: Dialogue,
  run: RunContext,
  listings: readonly RepoListing[],
): Promise<string | null> {
  for (const listing of listings) {
    const { github, name, labels, missingLabels } = listing;
    for (const role of missingLabels) await ensureLabelExists(github, name, role, labels[role]);
    const created = [...missingLabels.map((role) => labels[role]), ...(await ensureChoiceLabels(listing))].join(", ");
    if (created) dialogue.say(`${name}: created the labels ${created}.`);
  }
  const home = planMainLogRepo(
    listings,
    run.config.digest.repo ? await readLogRepo(run, run.config.digest.repo) : undefined,
  );
  if (!home) return null;
  const { url } = await ensureLogIssue(run, home);
  dialogue.say(`The digest will appear in ${url}`);
  return url;
}
