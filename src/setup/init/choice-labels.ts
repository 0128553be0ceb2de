import type { RepoConfig } from "../../config/config.ts";
import { sameName } from "../../config/repo-name.ts";
import { EFFORTS } from "../../config/schema.ts";
import { listLabelNames, offerLabel } from "../../github/labels.ts";
import { effortLabel, FIRST_LABEL, modelLabel, NOW_LABEL, PLAN_LABEL } from "../../model/choices.ts";
import type { RepoListing } from "../../observe/poll-repos.ts";

/** Creates the `ralph:` labels that the repo lacks, so that a phone offers them. Returns their names. */
export async function ensureChoiceLabels({ github, name, config }: RepoListing): Promise<string[]> {
  const existing = await listLabelNames(github, name, "ralph:");
  const missing = listLabelDefinitions(config).filter(
    (label) => !existing.some((other) => sameName(other, label.name)),
  );
  const created: string[] = [];
  for (const label of missing) if (await offerLabel(github, name, label)) created.push(label.name);
  return created;
}

function listLabelDefinitions({ agent }: RepoConfig): { name: string; color: string; description: string }[] {
  return [
    { name: FIRST_LABEL, color: "b60205", description: "ralph does this before its other new issues" },
    { name: NOW_LABEL, color: "b60205", description: "ralph does this first, without waiting for the night" },
    { name: PLAN_LABEL, color: "1d76db", description: "ralph proposes a plan or a split before it starts" },
    ...agent.models.map((model) => ({
      name: modelLabel(model),
      color: "5319e7",
      description: `ralph uses the model ${model} for this`,
    })),
    ...EFFORTS.map((effort) => ({
      name: effortLabel(effort),
      color: "d4c5f9",
      description: `ralph works on this with ${effort} effort`,
    })),
  ];
}
