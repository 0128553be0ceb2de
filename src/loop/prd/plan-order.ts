import { groupBy, isOpen, type Story } from "./prd.ts";

interface Order {
  /** The open stories, each after all that it depends on. The first is the next to be worked on. */
  queue: Story[];
  /** The open stories that are in a cycle, or wait for one. */
  stuck: Story[];
}

/** The stories that `asker` means by an id. The same stories are always the same array. */
export type StoryFinder = (id: string, asker: Story) => readonly Story[];

/** Dependencies outrank phases, which outrank priority, which outranks the order of the file. */
export function planOrder(stories: readonly Story[]): Order {
  const rank = ({ priority }: Story): number => priority ?? Number.MAX_SAFE_INTEGER;
  const open = stories.filter(isOpen).sort((a, b) => a.phase - b.phase || rank(a) - rank(b));
  const find = storyFinder(stories);
  const waits = open.map((story, place) => ({
    story,
    place,
    ids: new Set(story.dependsOn.map((id) => find(id, story)).filter((named) => named.length > 0)),
  }));
  const waitsById = groupBy(
    waits.flatMap((wait) => [...wait.ids].map((id) => ({ id, wait }))),
    ({ id }) => id,
  );
  const ids = [...waitsById].map(([id, entries]) => ({ id, entries, left: id.filter(isOpen).length }));
  const idsByStory = groupBy(
    ids.flatMap((awaited) => awaited.id.map((story) => ({ story, awaited }))),
    ({ story }) => story,
  );
  for (const { id, entries, left } of ids) if (left === 0) for (const { wait } of entries) wait.ids.delete(id);

  // The stories that wait for nothing, with the first to be worked on at the end.
  const free = waits.filter((wait) => wait.ids.size === 0).reverse();
  const queue: Story[] = [];
  for (let next = free.pop(); next; next = free.pop()) {
    queue.push(next.story);
    for (const { awaited } of idsByStory.get(next.story) ?? []) {
      if (--awaited.left > 0) continue;
      for (const { wait } of awaited.entries) {
        wait.ids.delete(awaited.id);
        if (wait.ids.size === 0) free.splice(slotFor(wait.place, free), 0, wait);
      }
    }
  }
  return { queue, stuck: waits.filter((wait) => wait.ids.size > 0).map(({ story }) => story) };
}

/** Where `place` belongs in a list that is in falling order, by bisection. */
function slotFor(place: number, list: readonly { place: number }[]): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((list[middle]?.place ?? 0) > place) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Ids may start again in each phase, so the asker's own phase is looked at first. */
export function storyFinder(stories: readonly Story[]): StoryFinder {
  const nameOf = ({ id, title }: Story): string => (id ?? title).toLowerCase();
  const anywhere = groupBy(stories, nameOf);
  const inPhase = groupBy(stories, (story) => `${story.phase} ${nameOf(story)}`);
  return (id, { phase }) => inPhase.get(`${phase} ${id.toLowerCase()}`) ?? anywhere.get(id.toLowerCase()) ?? [];
}

export function dependenciesOf(story: Story, find: StoryFinder): Story[] {
  return story.dependsOn.flatMap((id) => find(id, story));
}

/** One cycle among the open stories, ending where it began, or none. */
export function findCycle(stories: readonly Story[]): Story[] {
  const stuck = new Set(planOrder(stories).stuck);
  const find = storyFinder(stories);
  const seen = new Set<Story>();
  let [story] = stuck;
  while (story && !seen.has(story)) {
    seen.add(story);
    story = dependenciesOf(story, find).find((other) => stuck.has(other));
  }
  const path = [...seen];
  return story ? [...path.slice(path.indexOf(story)), story] : [];
}
