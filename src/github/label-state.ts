import * as z from "zod";
import { sameName } from "../config/repo-name.ts";
import { type GitHub, parseReply } from "./connection.ts";
import { bestEffort } from "./errors.ts";
import { readNodes } from "./paging.ts";
import { ACTOR, actor, type Login, labelNames, nodes } from "./shapes.ts";

const SELECTION = `... on Issue { state labels(first: 100) { nodes { name } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT]) { nodes { ... on LabeledEvent { actor ${ACTOR} label { name } } } } }`;

const shape = z.object({
  state: z.string(),
  labels: labelNames,
  timelineItems: nodes(z.object({ actor, label: z.object({ name: z.string() }) })),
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
    by: issue.timelineItems.findLast(({ label }) => sameName(label.name, name))?.actor ?? null,
  };
}

/** Best effort: GitHub refuses a label that exists, and the owner can make one that does not. */
export async function offerLabel(
  github: GitHub,
  repo: string,
  label: { name: string; color: string; description: string },
): Promise<void> {
  await bestEffort(github.rest(repo, "POST /labels", label, z.unknown()));
}
