import * as z from "zod";
import { sameName } from "../config/repo-name.ts";
import { bestEffort } from "../github/errors.ts";
import { ensureLabelExists } from "../github/labels.ts";
import { failureEvent } from "../model/event.ts";
import type { LabelRole } from "../model/labels.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { saveEvent } from "../store/events.ts";
import { StoredRecord } from "../store/records.ts";
import { inlineCode } from "../text/escape.ts";

/** By repo id: those of ralph's labels that the repo had when ralph last looked. */
const knownLabels = new StoredRecord("known-labels", "cache", z.array(z.string()));

/** Creates the labels that are missing. The owner is told of one that the repo had before, since its issues have dropped out. */
export async function ensureLabelsExist(run: RunContext, repos: readonly RepoSnapshot[]): Promise<void> {
  const { store, now } = run;
  for (const repo of repos) {
    const { labels, missingLabels } = repo;
    const record = knownLabels.of(repo.id);
    const known = record.read(store) ?? [];
    const present = Object.values(labels).filter((name) => !missingLabels.some((role) => labels[role] === name));
    store
      .transaction(() => {
        for (const role of missingLabels.filter((it) => known.some((name) => sameName(name, labels[it])))) {
          const event = failureEvent(repo, null, renderVanished(role, labels[role]));
          saveEvent(store, { key: `label/${repo.id}/${role}/${now()}`, at: now(), event });
        }
        record.write(store, present);
      })
      .immediate();
    for (const role of missingLabels) {
      const created = ensureLabelExists(githubOf(run, repo), repo.name, role, labels[role]).then(() => true);
      if (await bestEffort(created)) present.push(labels[role]);
      record.write(store, present);
    }
  }
}

function renderVanished(role: LabelRole, name: string): string {
  return [
    `The label ${inlineCode(name)} was renamed or deleted, so ralph no longer sees it on the issues that had it.`,
    `If it was renamed, put its new name under \`labels.${role}\` in the config.`,
    "Otherwise apply it again: ralph creates it anew.",
  ].join(" ");
}
