import * as z from "zod";
import { parseReply } from "./client.ts";
import { ACTOR, actor, loginSchema, time } from "./shapes.ts";

/** A change to the labels or the title of an issue or a pull request. */
export const eventSchema = z.object({
  kind: z.enum(["labeled", "unlabeled", "renamed"]),
  id: z.string(),
  at: z.number(),
  actor: loginSchema,
  label: z.string().nullable(),
});
export type IssueEvent = z.infer<typeof eventSchema>;

export const EVENT = `id createdAt actor ${ACTOR}`;
export const LABEL_EVENTS = `__typename ... on LabeledEvent { ${EVENT} label { name } } ... on UnlabeledEvent { ${EVENT} label { name } }`;

const KINDS: Record<string, IssueEvent["kind"]> = {
  LabeledEvent: "labeled",
  UnlabeledEvent: "unlabeled",
  RenamedTitleEvent: "renamed",
};
const event = z.object({ id: z.string(), createdAt: time, actor, label: z.object({ name: z.string() }).nullish() });

export const timelineItem = z.looseObject({ __typename: z.string() });

/** The events among a timeline's items, less those whose label has been deleted. */
export function parseEvents(items: readonly z.infer<typeof timelineItem>[]): IssueEvent[] {
  return items.flatMap((item) => {
    const kind = KINDS[item.__typename];
    if (!kind) return [];
    const { id, createdAt, actor, label } = parseReply(event, item);
    return label || kind === "renamed" ? [{ kind, id, at: createdAt, actor, label: label?.name ?? null }] : [];
  });
}
