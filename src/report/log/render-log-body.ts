import { MAX_POST, renderPost } from "../../posts/post.ts";
import { paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";
import { LOG_KEY, type Notes } from "./parse-log-body.ts";

/** Ends ralph's part. It is inside the footer, so that nothing gets typed between the two. */
const END = "<!-- ralph:end --></sub>";

/** If it all does not fit, the board is cut and not a note. `held` is the board's fingerprint. */
export function renderLogBody({ above, below }: Notes, held: string, board: string, footer: string): string {
  const room = Math.max(1, MAX_POST - 1000 - above.length - below.length);
  const own = renderPost({ key: LOG_KEY, held }, paragraphs(truncate(board, room), `<sub>${footer}${END}`));
  return [above, own, below].filter(Boolean).join("\n\n");
}
