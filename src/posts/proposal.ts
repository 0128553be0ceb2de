// A plan or a split, as a comment. The parts of a split are read back from the text that the owner sees, between hidden
// markers. So ralph files exactly what was accepted, with any edits that the owner made to it.

import * as z from "zod";
import { LONGEST_PART } from "../agent/api/report.ts";
import type { Part } from "../model/proposal.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { literal, paragraphs, plainTitle, safeMarkdown } from "../text/escape.ts";
import { markdownToText } from "../text/parse.ts";
import { withoutInvisible } from "../text/visible-text.ts";
import { renderHidden } from "./post.ts";

const PART = /^<!-- ralph:part (\{.*\}) -->$([\s\S]*?)^<!-- ralph:body -->$([\s\S]*?)^<!-- \/ralph:part -->$/gm;
const markerSchema = z.object({ number: z.number(), after: z.array(z.number()) });

export function renderParts(parts: readonly Part[]): string {
  return paragraphs(
    ...parts.flatMap(({ number, title, body, after }) => [
      `<!-- ralph:part ${renderHidden({ number, after })} -->`,
      `#### ${number}. ${literal(title)}`,
      after.length > 0 && `*After part ${after.join(" and ")}.*`,
      "<!-- ralph:body -->",
      // Writing it out as safe Markdown can make it longer.
      safeMarkdown(body, LONGEST_PART * 1.25),
      "<!-- /ralph:part -->",
    ]),
  );
}

/** The parts that a proposal still has. One whose heading the owner has deleted is gone. */
export function parseParts(comment: string): Part[] {
  const parts = [...comment.matchAll(PART)].flatMap(([, json, head = "", body = ""]) => {
    const marker = parseJsonAs(json, markerSchema);
    const heading = /^#+ (?:\d+\. )?(.+)$/m.exec(head)?.[1] ?? "";
    const title = plainTitle(withoutInvisible(markdownToText(`Part ${heading}`).slice("Part ".length)));
    return marker && title ? { ...marker, title, body: body.trim() } : [];
  });
  const isThere = (number: number): boolean => parts.some((part) => part.number === number);
  const unique = parts.filter(({ number }, index) => parts.findIndex((it) => it.number === number) === index);
  return unique.map((part) => ({ ...part, after: part.after.filter(isThere) })).sort((a, b) => a.number - b.number);
}
