import type { GitHub } from "../../github/client.ts";
import { canWrite } from "../../github/connections.ts";
import { bestEffort } from "../../github/errors.ts";
import { type PullActivity, readPullActivity } from "../../github/pull-activity.ts";
import { type PullHistory, readPullHistory } from "../../github/pull-history.ts";
import { issueOfOwnPull } from "../../model/branch-names.ts";
import { isBot } from "../../model/trust.ts";
import { readViewer } from "../../store/logins.ts";
import type { Store } from "../../store/records.ts";
import { planActions } from "./plan-actions.ts";
import type { ReviewedPull } from "./plan-review-time.ts";

export type OwnPull = PullHistory["pulls"][number] & PullActivity & ReviewedPull;

export interface OwnPulls {
  repo: PullHistory["repo"];
  pulls: OwnPull[];
}

/** The pull requests that ralph opened at or after `since`, and what happened on them. `trust` is the config's list. */
export async function readOwnPulls(
  { github, store, trust }: { github: GitHub; store: Store | null; trust: readonly string[] },
  name: string,
  since: number,
): Promise<OwnPulls> {
  const { repo, login, pulls: all } = await readPullHistory(github, name, since);
  const viewer = readViewer(store, repo.id, login);
  const own = all.filter((pull) => issueOfOwnPull(pull, viewer) !== null);
  const ids = own.map(({ id }) => id);
  const activities = await readPullActivity(github, ids);

  const trusted = new Map([login, ...trust].map((it) => [it.toLowerCase(), true]));
  const isTrusted = async (person: string): Promise<boolean> => {
    if (!trusted.has(person)) trusted.set(person, (await bestEffort(canWrite(github, repo.name, person))) ?? false);
    return trusted.get(person) === true;
  };
  const pulls: OwnPull[] = [];
  for (const pull of own) {
    const { events = [], commits = [] } = activities.find(({ id }) => id === pull.id) ?? {};
    const actions: { login: string; at: number }[] = [];
    for (const action of planActions(events)) {
      const person = action.login?.toLowerCase();
      if (person && !isBot(person) && (await isTrusted(person))) actions.push({ login: person, at: action.at });
    }
    pulls.push({ ...pull, events, commits, actions });
  }
  return { repo, pulls };
}
