import type { Feedback, Rerun } from "../model/feedback.ts";
import { renderChecks } from "./render-outcome.ts";

const SENTENCES: Record<Rerun["result"], (checks: string, url: string) => string> = {
  started: (checks, url) => `GitHub is [running ${checks} again](${url}).`,
  refused: (checks, url) =>
    `GitHub did not let ralph run ${checks} again, for which the token needs write access to Actions. Press [Re-run failed jobs](${url}).`,
  repeated: (checks, url) =>
    `ralph did not run ${checks} again, since this commit has had a second run. For another, press [Re-run failed jobs](${url}).`,
  "not-actions": (checks, url) =>
    `ralph can repeat only GitHub Actions jobs, so [run ${checks} again](${url}) yourself.`,
};

/** What became of the checks that the agent took for flakes. Null if there were none. */
export function renderReruns({ reruns }: Feedback): string | null {
  if (!reruns) return null;
  const sentences = reruns.map(({ names, url, result }) => SENTENCES[result](renderChecks(names), url));
  return ["The agent takes the failure for a flake.", ...sentences].join(" ");
}
