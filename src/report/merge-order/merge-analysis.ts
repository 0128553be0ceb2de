import { readChanges } from "../../evidence/read-changes.ts";
import type { Sources } from "../../observe/observe.ts";
import type { Store } from "../../store/database.ts";
import { readRecord, writeRecord } from "../../store/records.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { fetchMirror } from "../../workspace/mirror.ts";
import { type Machine, openWorkshop, type Workshop } from "../../workspace/repo-runtime.ts";
import { withTrialMerges } from "../../workspace/trial-merges.ts";
import type { Collisions } from "./collisions.ts";
import { type Branch, findCollisions, mergeInOrder } from "./collisions.ts";
import type { Base } from "./plan-open-pulls.ts";
import type { Survey } from "./review.ts";

/** Puts questions about one base to git. Each answer is remembered, so git starts only when a commit has changed. */
export class Surveyor {
  readonly #base: Base;
  readonly #sources: Pick<Sources, "store" | "connections">;
  readonly #machine: Machine;
  #workshop: Promise<Workshop> | undefined;

  constructor(base: Base, sources: Pick<Sources, "store" | "connections">, machine: Machine) {
    this.#base = base;
    this.#sources = sources;
    this.#machine = machine;
  }

  survey(): Promise<Survey> {
    const { sha, pulls } = this.#base;
    const branches = pulls.map(({ number, head }) => ({ number, head }));
    return this.#remembering("survey", branches, (mirror) => surveyBranches(mirror, sha, branches));
  }

  /** Those that conflict when `order` is really merged. */
  async refusedIn(order: readonly Branch[]): Promise<Collisions["withBase"]> {
    if (order.length < 2) return [];
    return this.#remembering("order", order, (mirror) =>
      withTrialMerges(mirror, (tryMerges) => mergeInOrder(tryMerges, this.#base.sha, order)),
    );
  }

  /** With the base and every pull request in its mirror. */
  workshop(): Promise<Workshop> {
    this.#workshop ??= this.#open();
    return this.#workshop;
  }

  async #open(): Promise<Workshop> {
    const { place, name, sha, pulls } = this.#base;
    const { github } = this.#sources.connections(place.config.name);
    const workshop = await openWorkshop(this.#machine, place, github.token());
    const input = [sha, ...pulls.map(({ head }) => head)].map((commit) => `${commit}\n`).join("");
    const { stdout } = await workshop.mirror.git(["cat-file", "--batch-check"], { input });
    if (stdout.includes(" missing")) await fetchMirror(workshop.mirror, { base: name });
    return workshop;
  }

  async #remembering<T>(kind: string, branches: readonly Branch[], ask: (mirror: Mirror) => Promise<T>): Promise<T> {
    const { store } = this.#sources;
    const known = recall<T>(store, kind, this.#base, branches);
    if (known) return known;
    const answer = await ask((await this.workshop()).mirror);
    remember(store, kind, this.#base, branches, answer);
    return answer;
  }
}

interface Remembered<T> {
  question: string;
  answer: T;
}

function keyOf(kind: string, { place, name }: Base): string {
  return `review:${place.repo.id}:${name}:${kind}`;
}

function questionOf({ sha }: Base, branches: readonly Branch[]): string {
  return [sha, ...branches.map(({ number, head }) => `${number}:${head}`)].join(" ");
}

/** The last answer of this kind: if it was about exactly these commits, or with null, whatever it was about. */
export function recall<T>(store: Store, kind: string, base: Base, branches: readonly Branch[] | null): T | null {
  const known = readRecord<Remembered<T>>(store, keyOf(kind, base));
  return known && (branches === null || known.question === questionOf(base, branches)) ? known.answer : null;
}

export function remember<T>(store: Store, kind: string, base: Base, branches: readonly Branch[], answer: T): void {
  writeRecord<Remembered<T>>(store, keyOf(kind, base), { question: questionOf(base, branches), answer });
}

/** Sizes, flags and collisions, in four git processes. The mirror must have the commits. */
export async function surveyBranches(mirror: Mirror, base: string, branches: readonly Branch[]): Promise<Survey> {
  const heads = branches.map(({ head }) => head);
  const [changes, collisions] = await Promise.all([
    readChanges(mirror.git, base, heads),
    withTrialMerges(mirror, (tryMerges) => findCollisions(tryMerges, base, branches)),
  ]);
  return { base, changes, collisions };
}
