import { ensureLabelExists } from "../../github/labels.ts";
import { pollRepos } from "../../github/poll.ts";
import type { RunContext } from "../../observe/context.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";
import { pollAllRepos } from "../../observe/poll-repos.ts";
import { ensureLogIssue } from "../../report/log/log-issue.ts";
import { type LogRepo, planHome } from "../../report/log/plan-logs.ts";
import { UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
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
  for (const { github, name, labels, missingLabels } of listings) {
    for (const role of missingLabels) await ensureLabelExists(github, name, role, labels[role]);
    const created = missingLabels.map((role) => labels[role]).join(", ");
    if (created) dialogue.say(`${name}: created the labels ${created}.`);
  }
  const home = planHome(listings, await readDigestRepo(run));
  if (!home) return null;
  const { url } = await ensureLogIssue(run, home);
  dialogue.say(`The digest will appear in ${url}`);
  return url;
}

async function readDigestRepo({ config, connections }: RunContext): Promise<LogRepo | undefined> {
  const name = config.digest.repo;
  if (!name) return undefined;
  const [poll] = await pollRepos(connections(name).github, [{ name, labels: config.labels }]);
  if (poll?.kind === "listed") return { ...poll, config: { name } };
  throw new UserError(`digest.repo is ${name}, which the token cannot read.`, { hint: "Correct it, or remove it." });
}
