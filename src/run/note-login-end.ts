import { agentDriver } from "../agent/agent.ts";
import type { ProcessContext } from "../config/context.ts";
import { loginEnd } from "../store/progress.ts";
import type { Store } from "../store/records.ts";
import type { Alerts } from "./alerts/alerts.ts";

/** Stores when Claude's login ends, for `ralph status`, and alerts the owner in its last week. */
export function noteLoginEnd(store: Store, context: ProcessContext, alerts: Alerts): void {
  const { repos, skippedRepos } = context.config;
  const end = agentDriver.readLoginEnd(
    repos.map(({ agent }) => agent),
    context,
  );
  // A run of some repos says nothing about the login of the others.
  if (!end && skippedRepos.length > 0) return;
  loginEnd.write(store, end);
  alerts.noteLoginEnd(end);
}
