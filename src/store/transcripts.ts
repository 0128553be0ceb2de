import type { Reference } from "../config/repo-name.ts";
import type { Store } from "./records.ts";

export interface SessionRow {
  /** Rises with each attempt. */
  serial: number;
  repo: string;
  issue: number;
  title: string;
  startedAt: number;
  /** How the attempt ended; null while it runs. */
  ending: string | null;
  file: string;
}

/** A job's field, from where version 2 has it or else version 1. */
const field = (part: string, path: string): string => `coalesce(job ->> '$.${part}.${path}', job ->> '$.${path}')`;
const SELECT = `SELECT attempts.rowid AS serial, ${field("spec", "repo")} AS repo, issue, ${field("spec", "title")} AS title,
  attempts.started_at AS startedAt, ending, transcript AS file FROM attempts JOIN jobs ON jobs.id = job_id`;
const ABOUT = `(@repo IS NULL OR (repo = @repo COLLATE NOCASE AND @number IN (issue, ${field("branch", "pull.number")})))`;

/** The latest attempt on an issue or its pull request, or on anything. */
export function readLastTranscript(store: Store, about: Reference | null): SessionRow | null {
  const query = store.prepare<[object], SessionRow>(`${SELECT} WHERE ${ABOUT} ORDER BY serial DESC LIMIT 1`);
  return query.get({ repo: null, number: null, ...about }) ?? null;
}

/** From one attempt on, oldest first. */
export function listTranscripts(store: Store, about: Reference | null, from: number): SessionRow[] {
  const query = store.prepare<[object], SessionRow>(`${SELECT} WHERE serial >= @from AND ${ABOUT} ORDER BY serial`);
  return query.all({ repo: null, number: null, ...about, from });
}

/** Several, when jobs run side by side. */
export function listUnendedTranscripts(store: Store, about: Reference | null): SessionRow[] {
  const query = store.prepare<[object], SessionRow>(`${SELECT} WHERE ending IS NULL AND ${ABOUT} ORDER BY serial`);
  return query.all({ repo: null, number: null, ...about });
}

export function readSessionStart(store: Store, id: string): number | undefined {
  return store.prepare<[string], number>("SELECT started_at FROM attempts WHERE id = ?").pluck().get(id);
}
