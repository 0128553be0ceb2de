import type { PullView, Snapshot } from "../../model/snapshot.ts";
import type { Alert } from "../../notify/alert.ts";
import { noResultHold } from "../../plan/plan-no-result.ts";
import { markdownToText } from "../../text/parse.ts";

/** CI in these states may be about to fail to start once more. */
const UNDECIDED: PullView["ci"]["kind"][] = ["not-started-yet", "running", "summary-only", "unreadable"];

/**
 * By topic: an alert for CI that cannot start, or null if that is over. Actions minutes belong to an account, so all of
 * its repos share one topic. A workflow belongs to its repo.
 */
export function renderCiAlerts({ repos, troubles }: Snapshot, isEveryRepo: boolean): Map<string, Alert | null> {
  const alerts = new Map<string, Alert | null>();
  const undecided = new Set<string>();
  for (const { name, pulls, unreadable } of repos) {
    const topics = { "not-started": `ci/${name.split("/")[0]}`, "startup-failure": `ci/${name}` };
    for (const [cause, topic] of Object.entries(topics)) {
      if (!alerts.has(topic)) alerts.set(topic, null);
      if (unreadable.length > 0 || pulls.some(({ ci }) => UNDECIDED.includes(ci.kind))) undecided.add(topic);
      const pull = pulls.find(({ ci }) => ci.kind === "no-result" && ci.cause === cause);
      if (pull?.ci.kind !== "no-result") continue;
      const body = `${name}#${pull.number}: ${markdownToText(noResultHold(pull.ci, pull.url).detail)}`;
      alerts.set(topic, { title: "⚠️ CI cannot start", body, url: `${pull.url}/checks` });
    }
  }
  const seesAll = isEveryRepo && troubles.every(({ reason }) => reason !== "repo-unreadable");
  return new Map([...alerts].filter(([topic, alert]) => alert || (seesAll && !undecided.has(topic))));
}
