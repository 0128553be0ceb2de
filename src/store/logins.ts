import * as z from "zod";
import { sameName } from "../config/repo-name.ts";
import type { Viewer } from "../model/viewer.ts";
import { type Store, StoredRecord } from "./records.ts";

/** By repo id: every login that ralph has had there. */
const logins = new StoredRecord("logins", "state", z.array(z.string()));

/** Who ralph is in a repo, if `login` is the token's account. Without a store, no earlier login is known. */
export function readViewer(store: Store | null, repoId: string, login: string): Viewer {
  const known = (store && logins.of(repoId).read(store)) ?? [];
  return { login, earlier: known.filter((it) => !sameName(it, login)) };
}

export function saveLogin(store: Store, repoId: string, login: string): void {
  logins.of(repoId).write(store, [...readViewer(store, repoId, login).earlier, login].sort());
}

export function hasLogins(store: Store, repoId: string): boolean {
  return logins.of(repoId).read(store) !== null;
}
