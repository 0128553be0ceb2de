// No job outlives its issue. This is the one thing that the simulation reads from ralph's database.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openSqlite } from "../../src/system/sqlite.ts";
import { nameOf, type Story, type Ticket } from "./story.ts";

export type OpenJob = { id: string; ticket: Ticket; stage: string; isBackingOff: boolean; beganWhileOpen: boolean };

/** Only between runs. */
export function listOpenJobs({ scene, tickets }: Story): OpenJob[] {
  const file = join(scene.ralph.state, "ralph.db");
  if (!existsSync(file)) return [];
  const database = openSqlite(file, { readonly: true });
  try {
    // A kill can come before the first migration.
    if (database.pragma("user_version", { simple: true }) === 0) return [];
    const rows = database.prepare<[], string>("SELECT job FROM jobs WHERE ended_at IS NULL ORDER BY issue").pluck();
    return rows.all().map((row) => {
      const { id, spec, stage, backoff } = JSON.parse(row);
      const ticket = tickets.find(({ repo, number }) => repo === spec.repo && number === spec.issue);
      return { id, ticket, stage: stage.kind, isBackingOff: !!backoff, beganWhileOpen: spec.seenComments !== null };
    });
  } finally {
    database.close();
  }
}

/** Those that the next undisturbed run has to end. Feedback on a pull request whose issue was closed before still counts. */
export function listDoomedJobs(story: Story): OpenJob[] {
  return listOpenJobs(story).filter(
    ({ ticket, beganWhileOpen }) => beganWhileOpen && story.scene.github.issue(ticket).state === "closed",
  );
}

export function* jobsOutlivingIssues(story: Story, doomed: OpenJob[]) {
  for (const { id, ticket, stage } of doomed.length > 0 ? listOpenJobs(story) : [])
    if (doomed.some((job) => job.id === id)) yield `${nameOf(ticket)}: its job outlives it, at the stage ${stage}`;
}
