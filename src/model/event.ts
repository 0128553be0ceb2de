/** Something the owner is told about. `text` and `notes` are Markdown that is safe to post. */
export interface NightEvent {
  kind: "opened" | "revised" | "asked" | "attention" | "paused";
  repo: string;
  isPrivate: boolean;
  /** Null when it concerns the whole repo. */
  number: number | null;
  title: string;
  /** Where the owner acts on it. */
  link: { label: string; url: string } | null;
  text: string;
  notes: string[];
  /** Set on a pause that comes from something broken, which the owner may have to mend. */
  isFailure?: true;
}

export const ICONS: Record<NightEvent["kind"], string> = {
  opened: "✅",
  revised: "🔁",
  asked: "❓",
  attention: "⚠️",
  paused: "⏸",
};
