import type { Config } from "../../config/config.ts";
import type { Store } from "../../store/database.ts";
import { readRecord, writeRecord } from "../../store/records.ts";

/** The part of a config that alerts need. It is stored, to tell the owner when the file can no longer be read. */
export interface AlertSettings extends Pick<Config, "file" | "notify"> {
  schedule: { timezone: string };
  github: { api_url: string };
  repos: readonly { name: string }[];
}

export function readAlertSettings(store: Store, file: string): AlertSettings | null {
  return readRecord(store, `alert-settings:${file}`);
}

/** What has not changed is not written, which spares the disk on each idle poll. */
export function saveAlertSettings(store: Store, { file, notify, schedule, github, repos }: AlertSettings): void {
  if (file === null) return;
  const settings: AlertSettings = {
    ...{ file, notify },
    schedule: { timezone: schedule.timezone },
    github: { api_url: github.api_url },
    repos: repos.slice(0, 1).map(({ name }) => ({ name })),
  };
  if (JSON.stringify(readAlertSettings(store, file)) !== JSON.stringify(settings))
    writeRecord(store, `alert-settings:${file}`, settings);
}
