import type { GitHub } from "../github/client.ts";
import { ensureLabels } from "../github/labels.ts";
import { listLabelsMeaning, PLAN_LABEL } from "../model/choices.ts";
import type { NewTask } from "../model/task.ts";

/** Once a plan is accepted, `ralph:plan` comes off. Otherwise the next answer on the issue would start another plan. */
export async function ensurePlanLabelRemoved(github: GitHub, task: NewTask): Promise<void> {
  if (task.kind !== "implement" || task.accepts !== "plan") return;
  const remove = listLabelsMeaning(task.issue, PLAN_LABEL);
  await ensureLabels(github, task.repo.name, task.issue, { add: [], remove });
}
