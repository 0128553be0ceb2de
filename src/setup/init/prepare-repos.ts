import { ensureLabelExists } from "../../github/labels.ts";
import { pollRepos } from "../../github/poll.ts";
import { listRepos, type RepoListing } from "../../observe/list-repos.ts";
import type { Sources } from "../../observe/observe.ts";
import { ensureLogIssue } from "../../report/log/log-issue.ts";
import { type LogPlace, planHome } from "../../report/log/plan-logs.ts";
import { UserError } from "../../system/user-error.ts";
import { markdownToText } from "../../text/parse.ts";
import type { Dialogue } from "./dialogue.ts";

/** Throws unless every repo of the config can be worked on. */
export async function readUsableRepos({ config, connections, store }: Sources): Promise<RepoListing[]> {
  const results = await listRepos(config, connections, store);
  const troubles = results.filter((result) => "reason" in result);
  if (troubles.length === 0) return results.filter((result) => "github" in result);
  const isPassing = troubles.some(({ reason }) => reason === "repo-unreadable");
  throw new UserError(troubles.map(({ repo, detail }) => `${repo}: ${markdownToText(detail)}`).join("\n"), {
    hint: isPassing ? "Check the network and the API's address, then try again." : "Nothing was written.",
    exitCode: isPassing ? 1 : 2,
  });
}

/** Creates the labels and the log issue that are missing, and returns the log's address. */
export async function prepareRepos(
  dialogue: Dialogue,
  sources: Sources,
  listings: readonly RepoListing[],
): Promise<string | null> {
  for (const { github, repo, labels, missingLabels } of listings) {
    for (const role of missingLabels) await ensureLabelExists(github, repo.name, role, labels[role]);
    const created = missingLabels.map((role) => labels[role]).join(", ");
    if (created) dialogue.say(`${repo.name}: created the labels ${created}.`);
  }
  const place = planHome(listings, await readDigestRepo(sources));
  if (!place) return null;
  const { github } = sources.connections(place.config.name);
  const { url } = await ensureLogIssue({ github, place }, sources.config.digest.title, sources.store);
  dialogue.say(`The digest will appear in ${url}`);
  return url;
}

async function readDigestRepo({ config, connections }: Sources): Promise<LogPlace | undefined> {
  const name = config.digest.repo;
  if (!name) return undefined;
  const [poll] = await pollRepos(connections(name).github, [{ name, labels: config.labels }]);
  if (poll?.kind === "listed") return { ...poll, config: { name } };
  throw new UserError(`digest.repo is ${name}, which the token cannot read.`, { hint: "Correct it, or remove it." });
}
