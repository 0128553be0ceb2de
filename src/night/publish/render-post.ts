import { truncate } from "../../markdown/plain-text.ts";
import { HEADER, type PostKey } from "./parse-post.ts";

/** GitHub refuses a body of more than 65,536 characters. */
export const MAX_POST = 60_000;

/** JSON that cannot end the HTML comment it stands in. */
export function renderHidden(value: unknown): string {
  return JSON.stringify(value).replace(/[<>]|(?<=-)-/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** The key comes first, so that no cut can take it away. */
export function renderPost(key: PostKey, markdown: string): string {
  return truncate(`${HEADER}\n<!-- ralph ${renderHidden({ v: 1, ...key })} -->\n\n${markdown}`, MAX_POST);
}
