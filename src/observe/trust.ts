import { sameName } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import { canWrite } from "../github/permission.ts";
import type { Repo } from "../github/poll.ts";
import type { Login } from "../github/shapes.ts";
import type { Trust } from "../model/trust.ts";
import type { Store } from "../store/database.ts";
import { readRecord, writeRecord } from "../store/records.ts";

const REMEMBER_MS = 10 * 60_000;
/** A thread with more people than this is worked through over several polls. */
const MOST_LOOKUPS = 200;

type Remembered = Record<string, { trusted: boolean; at: number }>;

export interface TrustQuestion {
  github: GitHub;
  repo: Repo;
  viewer: string;
  /** The config's `trust`. */
  listed: readonly string[];
  logins: readonly Login[];
}

/** Trusted means write access, or listed in the config. A bot is trusted only if it is listed. */
export async function readTrust(
  store: Store,
  { github, repo, viewer, listed, logins }: TrustQuestion,
  now: number,
): Promise<Trust> {
  const key = `trust:${repo.id}`;
  const fresh = Object.entries(readRecord<Remembered>(store, key) ?? {}).filter(
    ([, { at }]) => Math.abs(now - at) < REMEMBER_MS,
  );
  const remembered = new Map(fresh);
  const trust = new Map([viewer, ...listed].map((login) => [login.toLowerCase(), true]));
  let lookups = 0;
  for (const login of new Set(logins.flatMap((it) => (it === null ? [] : [it.toLowerCase()])))) {
    if (trust.has(login)) continue;
    if (login.endsWith("[bot]")) {
      trust.set(
        login,
        listed.some((name) => sameName(name, login)),
      );
      continue;
    }
    if (!remembered.has(login) && lookups++ < MOST_LOOKUPS) {
      const trusted = await bestEffort(canWrite(github, repo.name, login));
      if (trusted !== null) remembered.set(login, { trusted, at: now });
    }
    const known = remembered.get(login);
    if (known) trust.set(login, known.trusted);
  }
  if (lookups > 0) writeRecord(store, key, Object.fromEntries(remembered));
  return trust;
}
