import { escapeMarkup, truncate } from "../text/plain-text.ts";
import type { Alert } from "./alert.ts";

/** ntfy turns more than 4,096 bytes into an attachment, and a character takes up to three. */
const NTFY_ROOM = 1200;
/** Discord refuses more than 2,000 characters, which include the link. */
const CHAT_ROOM = 1600;

/** `topic` is a name on ntfy.sh, or an address. */
export function renderNtfy(topic: string, { title, body, url }: Alert): PostRequest {
  const address = /^https?:\/\//i.test(topic) ? topic : `https://${topic.includes("/") ? "" : "ntfy.sh/"}${topic}`;
  return {
    url: address.replace(/\/+$/, ""),
    headers: { title: headerText(title), ...(url && { click: headerText(url) }) },
    body: lines(truncate(body, NTFY_ROOM), url) || title,
  };
}

/** One body serves all: Slack reads `text`, Discord reads `content`, and your own service reads the plain fields. */
export function renderWebhook(address: string, alert: Alert): PostRequest {
  // The zero-width space keeps `@everyone` from calling anyone.
  const words = lines(alert.title, alert.body).replace(/@(?=\w)/g, "@\u200b");

  const forDiscord = words.replace(/[\\`*_~|[\]<>]|^[#-]/gm, "\\$&");
  return {
    url: address,
    headers: { "content-type": "application/json" },
    body: JSON.stringify({
      ...alert,
      text: lines(truncate(escapeMarkup(words), CHAT_ROOM), alert.url),
      mrkdwn: false,
      content: lines(truncate(forDiscord, CHAT_ROOM), alert.url),
      allowed_mentions: { parse: [] },
    }),
  };
}

/** A header holds ASCII only, so ntfy accepts the encoding that mail uses (RFC 2047). */
function headerText(text: string): string {
  const isPlain = /^[ -~]*$/.test(text) && !text.includes("=?");
  return isPlain ? text : `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=`;
}

function lines(...parts: (string | null)[]): string {
  return parts.filter(Boolean).join("\n");
}

export interface PostRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}
