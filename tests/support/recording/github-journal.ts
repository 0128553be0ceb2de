// Records the writes that the GitHub stand-in accepts, and replays them on a new one.
// The journal holds requests and pushes, not the stand-in's state, so it stays valid when that state gains fields.
import { join } from "node:path";
import { personApi } from "../github/person-api.ts";
import type { StandIn } from "../github/standin.ts";
import type { Identity } from "../github/world/model.ts";
import { moveRef } from "../github/world/refs.ts";
import { fullName, type World } from "../github/world/world.ts";
import { type Folder, readFolder, writeFolder } from "./folder.ts";

type Write =
  | { kind: "request"; method: string; path: string; body: unknown }
  | { kind: "push"; repo: string; ref: string; to: string | null };

/** `created` has the ids that the write gave out. ralph stores them, so a replay must give out the same ones. */
type Entry = Write & { at: number; login: string; created: Identity[] };

export interface Journal {
  entries: Entry[];
  /** The git objects of each repo. */
  objects: Record<string, Folder>;
}

/** Far above the ids that a new scene has given out before the replay. */
const FIRST_ID = 5000;
/** Above all the ids in a journal, so that what is created after a replay has a higher id. */
const FIRST_ID_AFTER_REPLAY = 10_000;

/** Starts recording. The function that it returns gives the journal so far. */
export function startJournal(github: StandIn): () => Journal {
  const { world } = github;
  const earlierRepos = world.repos.length;
  const attempts: { entry: Entry; wasAccepted: () => boolean }[] = [];
  const add = (write: Write, login: string, wasAccepted: () => boolean) =>
    attempts.push({ entry: { at: world.now(), login, ...write, created: [] }, wasAccepted });

  skipIds(world, FIRST_ID);
  afterEachCall(github.requests, "push", (request) => {
    const { write, kind, method, path, body, login } = request;
    if (write && kind !== "git") add({ kind: "request", method, path, body }, login, () => isSuccess(request.status));
  });
  afterEachCall(github.refMoves, "push", ({ repo, ref, to, login }) =>
    add({ kind: "push", repo, ref, to }, login, () => true),
  );
  afterEachCall(world, "identity", (_prefix, identity) => attempts.at(-1)?.entry.created.push(identity));
  return () => ({
    entries: attempts.filter(({ wasAccepted }) => wasAccepted()).map(({ entry }) => entry),
    objects: Object.fromEntries(
      world.repos.slice(earlierRepos).map((repo) => [fullName(repo), readFolder(join(repo.dir, "objects"))]),
    ),
  });
}

/** Each write is made at its recorded time. It counts as a person's, so `github.writes()` leaves it out. */
export async function replayJournal(github: StandIn, { entries, objects }: Journal): Promise<void> {
  const { world } = github;
  const { now, identity } = world;
  skipIds(world, FIRST_ID_AFTER_REPLAY);
  for (const entry of entries) {
    const unused = [...entry.created];
    const recordedIdentity = (prefix: string) => {
      const index = unused.findIndex(({ nodeId }) => nodeId.startsWith(`${prefix}_`));
      return index < 0 ? identity.call(world, prefix) : unused.splice(index, 1)[0];
    };
    Object.assign(world, { now: () => entry.at, identity: recordedIdentity });
    if (entry.kind === "request") {
      const reply = await personApi(github.apiUrl, entry.login).rest(entry.method, entry.path, entry.body);
      if (reply?.errors) throw new Error(`The stand-in refused a recorded write: ${JSON.stringify(reply.errors)}`);
    } else {
      const repo = github.repo(entry.repo);
      if (repo.refs.size === 0) writeFolder(join(repo.dir, "objects"), objects[entry.repo]);
      moveRef(world, repo, world.caller(entry.login, true), { ref: entry.ref, to: entry.to, via: "push" });
    }
  }
  Object.assign(world, { now, identity });
}

function isSuccess(status: number | null): boolean {
  return status !== null && status < 300;
}

function skipIds(world: World, first: number): void {
  while (world.identity("skipped").id < first);
}

/** Has `listener` called with the argument and the result of each call of the method. */
function afterEachCall(target: object, method: string, listener): void {
  const original = target[method].bind(target);
  target[method] = (argument) => {
    const result = original(argument);
    listener(argument, result);
    return result;
  };
}
