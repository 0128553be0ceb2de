import { isOpen, type Story } from "./prd.ts";

interface Order {
  /** The open stories, each after all that it depends on. The first is the next to be worked on. */
  queue: Story[];
  /** The open stories that are in a cycle, or wait for one. */
  stuck: Story[];
}

/** Dependencies outrank phases, which outrank priority, which outranks the order of the file. */
export function planOrder(stories: readonly Story[]): Order {
  const rank = ({ priority }: Story): number => priority ?? Number.MAX_SAFE_INTEGER;
  const open = stories.filter(isOpen).sort((a, b) => a.phase - b.phase || rank(a) - rank(b));
  const waiting = new Map(open.map((story) => [story, dependenciesOf(story, stories)]));
  const queue: Story[] = [];
  for (;;) {
    const next = open.find((story) => waiting.get(story)?.every((other) => !waiting.has(other)));
    if (!next) return { queue, stuck: [...waiting.keys()] };
    waiting.delete(next);
    queue.push(next);
  }
}

export function dependenciesOf(story: Story, stories: readonly Story[]): Story[] {
  return story.dependsOn.flatMap((id) => storiesCalled(id, story, stories));
}

/** Ids may start again in each phase, so the asker's own phase is looked at first. */
export function storiesCalled(id: string, asker: Story, stories: readonly Story[]): Story[] {
  const named = stories.filter((story) => (story.id ?? story.title).toLowerCase() === id.toLowerCase());
  const near = named.filter(({ phase }) => phase === asker.phase);
  return near.length > 0 ? near : named;
}

/** One cycle among the open stories, ending where it began, or none. */
export function findCycle(stories: readonly Story[]): Story[] {
  const { stuck } = planOrder(stories);
  const path: Story[] = [];
  let story = stuck[0];
  while (story && !path.includes(story)) {
    path.push(story);
    story = dependenciesOf(story, stories).find((other) => stuck.includes(other));
  }
  return story ? [...path.slice(path.indexOf(story)), story] : [];
}
