import type { AgentConfig } from "../config/config.ts";
import { markdownToText } from "../markdown/parse.ts";
import type { Log } from "../process/log.ts";
import { UserError } from "../process/user-error.ts";
import type { GateQuestion, Purpose } from "../usage/gate.ts";
import type { Machine } from "./job/workshop.ts";
import type { Sources } from "./observe/observe.ts";
import { nightOf } from "./plan/plan-window.ts";
import type { Snapshot } from "./plan/snapshot.ts";

/** `signal` interrupts the agent. Requests to GitHub go on until `deadline`, so that a stopped run can still report. */
export interface RunOptions extends Machine {
  log: Log;
  now: () => number;
  deadline: AbortSignal;
  /** --now */
  skipWaits: boolean;
  /** How long after the owner's last comment on a pull request to wait for more. */
  burstMs?: number;
}

export function gateQuestion({ store, config, now }: Sources, agent: AgentConfig, purpose: Purpose): GateQuestion {
  const { billing, model } = agent;
  return { store, limits: config.usage, billing, model, night: nightOf(now(), config.schedule), purpose, now };
}

/** With no repo to work on there is also none to report in, so it is the command that fails. */
export class NoRepoError extends UserError {}

export function requireSomeRepo({ repos, troubles }: Snapshot): void {
  const [first] = troubles;
  if (repos.length > 0 || !first) return;
  const isPassing = troubles.some(({ reason }) => reason === "repo-unreadable");
  throw new NoRepoError(
    troubles
      .map(({ repo, detail }) => `${repo}: ${markdownToText(detail)}`)
      .slice(0, 10)
      .join("\n"),
    {
      hint: isPassing ? "Check the network and github.api_url, then try again." : "Nothing was changed on GitHub.",
      exitCode: isPassing ? 1 : 2,
    },
  );
}
