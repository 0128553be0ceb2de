import * as z from "zod";
import type { NotifyConfig } from "../config/config.ts";

/** Plain text. Each channel escapes what would otherwise be markup there. `url` is where the owner acts on it. */
export const alertSchema = z.object({ title: z.string(), body: z.string(), url: z.string().nullable() });
export type Alert = z.infer<typeof alertSchema>;

const CHANNELS = ["ntfy", "webhook", "command", "desktop"] as const;
export type Channel = (typeof CHANNELS)[number];

/** The channels that are switched on. */
export function channelsOf(notify: NotifyConfig): Channel[] {
  return CHANNELS.filter((channel) => notify[channel]);
}
