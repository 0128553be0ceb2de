import type { Config } from "../config/config.ts";

export type NotifyConfig = Config["notify"];

/** Plain text. Each channel escapes what would otherwise be markup there. */
export interface Alert {
  title: string;
  body: string;
  /** Where the owner acts on it. */
  url: string | null;
}

const CHANNELS = ["ntfy", "webhook", "command", "desktop"] as const;
export type Channel = (typeof CHANNELS)[number];

/** The channels that are switched on. */
export function channelsOf(notify: NotifyConfig): Channel[] {
  return CHANNELS.filter((channel) => notify[channel]);
}
