import * as z from "zod";
import type { LabelNames } from "../config/config.ts";
import { sameName } from "../config/repo-name.ts";
import { type GitHub, parseReply, repoParameters, repoVariables } from "./client.ts";
import { bestEffort, hasStatus } from "./errors.ts";
import { readNodes } from "./paging.ts";
import { ACTOR, actor, type Login, labelNames, nodes } from "./shapes.ts";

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
  await github.rest.issues.createLabel({ ...repoParameters(repo), name, ...LOOKS[role] }).catch((error: unknown) => {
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
  const issue = { ...repoParameters(repo), issue_number: number };
  if (add.length > 0) await github.rest.issues.addLabels({ ...issue, labels: add });
  for (const name of labels.filter((label) => change.remove.some((unwanted) => sameName(label, unwanted)))) {
    await github.rest.issues.removeLabel({ ...issue, name }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }
}

const SELECTION = `... on Issue { state labels(first: 100) { nodes { name } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT]) { nodes { ... on LabeledEvent { actor ${ACTOR} label { name } } } } }`;

const shape = z.object({
  state: z.string(),
  labels: labelNames,
  timelineItems: nodes(z.object({ actor, label: z.object({ name: z.string() }).nullable() })),
});

/** Who last applied a label that an open issue carries, without reading its comments. */
export async function readLabeller(
  github: GitHub,
  issueId: string,
  name: string,
): Promise<{ kind: "labelled"; by: Login } | { kind: "unlabelled" }> {
  const [node] = await readNodes(github, [issueId], 1, () => SELECTION);
  const issue = node ? parseReply(shape, node) : null;
  if (issue?.state !== "OPEN" || !issue.labels.some((label) => sameName(label, name))) return { kind: "unlabelled" };
  return {
    kind: "labelled",
    by: issue.timelineItems.findLast(({ label }) => label && sameName(label.name, name))?.actor ?? null,
  };
}

/** The names of the repo's labels that hold `text`. */
export async function listLabelNames(github: GitHub, repo: string, text: string): Promise<string[]> {
  const query = `query($owner: String!, $name: String!, $text: String!) {
    repository(owner: $owner, name: $name) { labels(first: 100, query: $text) { nodes { name } } } }`;
  const shape = z.object({ repository: z.object({ labels: labelNames }) });
  return (await github.graphql(query, { ...repoVariables(repo), text }, shape)).repository.labels;
}

/** Best effort: GitHub refuses a label that exists, and the owner can make one that does not. Returns whether it was created. */
export async function offerLabel(
  github: GitHub,
  repo: string,
  label: { name: string; color: string; description: string },
): Promise<boolean> {
  return Boolean(await bestEffort(github.rest.issues.createLabel({ ...repoParameters(repo), ...label })));
}
