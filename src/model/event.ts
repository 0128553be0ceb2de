import * as z from "zod";
import type { Repo } from "../github/poll.ts";

export const eventKindSchema = z.enum(["opened", "revised", "asked", "attention", "paused", "noted"]);

/** Something the owner is told about. `text` and `notes` are Markdown that is safe to post. */
export const nightEventSchema = z.object({
  kind: eventKindSchema,
  repo: z.string(),
  isPrivate: z.boolean(),
  /** Null when it concerns the whole repo. */
  number: z.number().nullable(),
  title: z.string(),
  /** Where the owner acts on it. */
  link: z.object({ label: z.string(), url: z.string() }).nullable(),
  text: z.string(),
  notes: z.array(z.string()),
  /** Config changes that the owner may want, such as a rule for `agent.allow`. A digest shows each `id` once. */
  advice: z.array(z.object({ id: z.string(), text: z.string() })).optional(),
  /** See `failureEvent`. */
  isFailure: z.literal(true).optional(),
  /** Set if no job can start in the repo. The next one that does resolves it. */
  holdsRepo: z.literal(true).optional(),
});
export type NightEvent = z.infer<typeof nightEventSchema>;

/** Work on a repo, or on one of its issues, has stopped for now. */
export function pausedEvent(repo: Repo, about: { number: number; title: string } | null, text: string): NightEvent {
  const { number = null, title = "" } = about ?? {};
  return { kind: "paused", repo: repo.name, isPrivate: repo.isPrivate, number, title, link: null, text, notes: [] };
}

/** A pause that comes from something broken, which the owner may have to mend. */
export function failureEvent(...what: Parameters<typeof pausedEvent>): NightEvent {
  return { ...pausedEvent(...what), isFailure: true };
}

/** News that is no job's result, such as that the parts of a split were filed. */
export function notedEvent(
  repo: Repo,
  about: { number: number; title: string },
  text: string,
  link: NightEvent["link"] = null,
): NightEvent {
  return { ...pausedEvent(repo, about, text), kind: "noted", link };
}

export const ICONS: Record<NightEvent["kind"], string> = {
  opened: "✅",
  revised: "🔁",
  asked: "❓",
  attention: "⚠️",
  paused: "⏸",
  noted: "📝",
};
