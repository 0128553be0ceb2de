import { isOpen, type Story } from "./prd.ts";
import { plain } from "./vocabulary.ts";

interface Changes {
  /** Stories that were open, and are gone or were cancelled. */
  lost: Story[];
  /** Stories of the new file that pass now and did not before. */
  finished: Story[];
}

/** What an iteration did to the stories. It may add, reorder and annotate them. */
export function planChanges(before: readonly Story[], after: readonly Story[]): Changes {
  const successors = new Map<Story, Story>();
  const unclaimed = new Set(after);
  for (const isSame of [sameWords, sameId, grownTitle]) {
    for (const old of before.filter((story) => !successors.has(story))) {
      const successor = [...unclaimed].find((story) => isSame(old, story));
      if (successor && unclaimed.delete(successor)) successors.set(old, successor);
    }
  }
  const passedBefore = new Set(before.filter(({ state }) => state === "done").map((old) => successors.get(old)));
  return {
    lost: before.filter((old) => isOpen(old) && (successors.get(old)?.state ?? "dropped") === "dropped"),
    finished: after.filter((story) => story.state === "done" && !passedBefore.has(story)),
  };
}

function sameWords(old: Story, story: Story): boolean {
  return old.id === story.id && old.title === story.title;
}

function sameId(old: Story, story: Story): boolean {
  return old.id !== null && old.id === story.id;
}

/** Agents add a remark to the line that they tick. */
function grownTitle(old: Story, story: Story): boolean {
  return old.id === null && plain(story.title).includes(plain(old.title));
}
