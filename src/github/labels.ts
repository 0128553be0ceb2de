import * as z from "zod";
import type { LabelNames } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import type { GitHub } from "./connection.ts";
import { hasStatus } from "./errors.ts";

const LOOKS: Record<keyof LabelNames, { color: string; description: string }> = {
  ready: { color: "0e8a16", description: "Approved for ralph to work on" },
  backlog: { color: "c5def5", description: "Not released to ralph" },
  needs_decision: { color: "fbca04", description: "ralph asked a question" },
  needs_attention: { color: "d93f0b", description: "ralph stopped without a finished pull request" },
};

export async function ensureLabelExists(
  github: GitHub,
  repo: string,
  role: keyof LabelNames,
  name: string,
): Promise<void> {
  await github.rest(repo, "POST /labels", { name, ...LOOKS[role] }, z.unknown()).catch((error: unknown) => {
    if (!hasStatus(error, 422) || !error.message.includes("already_exists")) throw error;
  });
}

/** Adds before it removes, so that a crash in between never leaves the issue with no label at all. */
export async function ensureLabels(
  github: GitHub,
  repo: string,
  { number, labels }: { number: number; labels: readonly string[] },
  change: { add: readonly string[]; remove: readonly string[] },
): Promise<void> {
  const add = change.add.filter((name) => !labels.some((label) => sameName(label, name)));
  if (add.length > 0) await github.rest(repo, "POST /issues/{number}/labels", { number, labels: add }, z.unknown());
  for (const name of labels.filter((label) => change.remove.some((unwanted) => sameName(label, unwanted)))) {
    await github
      .rest(repo, "DELETE /issues/{number}/labels/{name}", { number, name }, z.unknown())
      .catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
      });
  }
}
