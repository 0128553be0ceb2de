import type { Edit } from "../../text/encoding.ts";

export interface Story {
  /** Null where the file gives its stories none. */
  id: string | null;
  title: string;
  description: string;
  criteria: string[];
  /** The fields that ralph has no use for, such as `notes`, as JSON. Empty if there are none. */
  otherFields: string;
  /** A dropped story is cancelled, put off or optional: it is not worked on, and does not keep the loop going. */
  state: "open" | "done" | "dropped";
  /** Phases are worked in turn, whatever the priorities in them. */
  phase: number;
  /** Lowest first. Null comes last. */
  priority: number | null;
  dependsOn: string[];
  /** What would open it again, in the file's own words. */
  reopen: Edit[];
}

/** One of the lists in a Task Master file. */
export interface Tag {
  name: string;
  /** The names of the file's other tags. */
  others: string[];
}

export interface Prd {
  name: string | null;
  description: string;
  branchName: string | null;
  /** In the file's order, and never empty. */
  stories: Story[];
  /** The tag that the stories are from. Null in a file without tags. */
  tag: Tag | null;
  /** How this file marks a story as done, as an instruction: `set "passes": true`. */
  howToFinish: string;
  /** Sentences for the agent about what looks open in this file, and is not to be built. */
  whatToLeave: string[];
  /** In Markdown, the first line with a bad byte. Any such byte may have changed what counts as a story. */
  damagedLine?: string;
}

export function isOpen(story: Story): boolean {
  return story.state === "open";
}

export function storyName({ id, title }: Story): string {
  return id === null || id === title ? title : `${id}: ${title}`;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
