import { groupBy, isOpen, type Story } from "./prd.ts";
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
  const match = (successorOf: (old: Story) => Story | undefined): void => {
    for (const old of before.filter((story) => !successors.has(story))) {
      const successor = successorOf(old);
      if (successor && unclaimed.delete(successor)) successors.set(old, successor);
    }
  };
  match(byKey(unclaimed, ({ id, title }) => JSON.stringify([id, title])));
  match(byKey(unclaimed, ({ id }) => id));
  match(byGrownTitle(unclaimed));
  const passedBefore = new Set(before.filter(({ state }) => state === "done").map((old) => successors.get(old)));
  return {
    lost: before.filter((old) => isOpen(old) && (successors.get(old)?.state ?? "dropped") === "dropped"),
    finished: after.filter((story) => story.state === "done" && !passedBefore.has(story)),
  };
}

/** Hands out each of the stories once, in their order. A null key matches none. */
function byKey(stories: Set<Story>, keyOf: (story: Story) => string | null): (old: Story) => Story | undefined {
  const groups = groupBy([...stories].reverse(), keyOf);
  groups.delete(null);
  return (old) => groups.get(keyOf(old))?.pop();
}

/** Agents add a remark to the line that they tick. */
function byGrownTitle(unclaimed: Set<Story>): (old: Story) => Story | undefined {
  const titles = [...unclaimed].map((story) => ({ story, title: plain(story.title) }));
  return (old) => {
    if (old.id !== null) return undefined;
    const start = plain(old.title);
    return titles.find(({ story, title }) => unclaimed.has(story) && title.includes(start))?.story;
  };
}
