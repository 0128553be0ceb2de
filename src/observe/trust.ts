import * as z from "zod";
import { canWrite } from "../github/connections.ts";
import { bestEffort } from "../github/errors.ts";
import type { Login } from "../github/shapes.ts";
import type { RepoRef } from "../model/snapshot.ts";
import { isBot, type Trust } from "../model/trust.ts";
import { StoredRecord } from "../store/records.ts";
import { hasElapsed } from "../system/clock.ts";
import { githubOf, type RunContext } from "./context.ts";

const REMEMBER_MS = 10 * 60_000;
/** A thread with more people than this is worked through over several polls. */
const MOST_LOOKUPS = 200;

/** By repo id: each login's permission, and when it was read. */
const cachedTrust = new StoredRecord(
  "trust",
  "cache",
  z.record(z.string(), z.object({ trusted: z.boolean(), at: z.number() })),
);

/** Trusted means write access, or listed in the config. A bot is trusted only if it is listed. */
export async function loadTrust(
  run: RunContext,
  repo: Pick<RepoRef, "id" | "name" | "viewer"> & { config: { name: string } },
  logins: readonly Login[],
): Promise<Trust> {
  const { store } = run;
  const { viewer } = repo;
  const listed = run.config.trust;
  const now = run.now();
  const fresh = Object.entries(cachedTrust.of(repo.id).read(store) ?? {}).filter(
    ([, { at }]) => !hasElapsed(REMEMBER_MS, at, now),
  );
  const remembered = new Map(fresh);
  const trust = new Map([viewer.login, ...listed].map((login) => [login.toLowerCase(), true]));
  let lookups = 0;
  for (const login of new Set(logins.flatMap((it) => (it === null ? [] : [it.toLowerCase()])))) {
    if (trust.has(login)) continue;
    if (isBot(login)) {
      trust.set(login, false);
      continue;
    }
    if (!remembered.has(login) && lookups++ < MOST_LOOKUPS) {
      const trusted = await bestEffort(canWrite(githubOf(run, repo), repo.name, login));
      if (trusted !== null) remembered.set(login, { trusted, at: now });
    }
    const known = remembered.get(login);
    if (known) trust.set(login, known.trusted);
  }
  if (lookups > 0) cachedTrust.of(repo.id).write(store, Object.fromEntries(remembered));
  return trust;
}
