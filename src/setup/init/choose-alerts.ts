import { randomBytes } from "node:crypto";
import type { Config } from "../../config/config.ts";
import { channelsOf } from "../../notify/alert.ts";
import { sendAlert } from "../../notify/send.ts";
import type { Environment } from "../../system/program.ts";
import type { Dialogue } from "./dialogue.ts";

const WHY = "GitHub does not notify you of posts made with your own token, so you would miss ralph's questions.";

/** The ntfy topic to add, if any. Alerts leave the machine, so they are never switched on without being asked for. */
export async function chooseTopic(dialogue: Dialogue, notify: Config["notify"]): Promise<string | null> {
  if (channelsOf(notify).length > 0) return null;
  dialogue.say(WHY);
  if (!(await dialogue.confirm("Send alerts to your phone through the ntfy app?", false))) {
    dialogue.say("Alerts are off. To switch them on, run: ralph init --ntfy TOPIC");
    return null;
  }
  const unguessable = `https://ntfy.sh/ralph-${randomBytes(12).toString("hex")}`;
  const topic = await dialogue.edit("The topic, which anyone who knows it can read", unguessable);
  if (topic) await dialogue.edit(`Subscribe to ${topic} in the app, then press Enter`, "");
  return topic || null;
}

/** A failure is told and nothing more: the config is written by now. */
export async function sendTestAlert(
  dialogue: Dialogue,
  notify: Config["notify"],
  url: string | null,
  sending: { env: Environment; signal: AbortSignal },
): Promise<void> {
  const alert = { title: "ralph is set up", body: "Questions and the nightly digest will arrive here.", url };
  for (const { channel, error } of await sendAlert(notify, alert, sending)) {
    dialogue.say(error ? `The test alert to ${channel} failed: ${error}` : `Sent a test alert to ${channel}.`);
  }
}
