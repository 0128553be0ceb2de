// Splits a line into fields and sentences, and reads labels such as "Depends on:" or "Blockers / Dependencies".
import type { Certainty } from "./parse-dependency-list.ts";
import { parseStatements, type Statement, type Topic } from "./parse-dependency-sentence.ts";

const BLOCKERS = "blocked[ -]?(?:by|on|until)|blockers?|waiting (?:for|on)";
const DEPENDENCIES =
  "depends[ -]?(?:up)?on|dependenc(?:y|ies)|deps|pre-?req(?:uisite)?s?|blocking (?:issues|prs|dependencies)";
const QUALIFIER = "(?:(?:hard|known|open|current|upstream|issue|technical) )?";
const BLOCKERS_NAME = new RegExp(`^${QUALIFIER}(?:${BLOCKERS})$`, "i");
const DEPENDENCIES_NAME = new RegExp(`^${QUALIFIER}(?:${DEPENDENCIES})(?: issues| prs)?$`, "i");
/** Up to the colon, or a whole short line. A remark in brackets may follow the names. */
const LABEL = /^(?:\d+\. )?(?<names>[\p{L} /&,+-]{1,60})(?:\([^()#]{0,60}\) ?)?(?:[:=] ?(?<text>.*)|\??$)/u;

/** `Size: M · Depends on: #1`. A separator before an issue only goes on with a list. */
const FIELD_END = /[·•|](?! ?[\w./-]{0,200}#\d)/;
/** The same with no separator, or only a comma. */
const NEXT_LABEL =
  / (?=(?:Blocked [Bb]y|Blockers?|Depends [Oo]n|Dependencies|Prerequisites?|Requires|After) ?:)(?<=: .{1,80})(?<!\b(?:[Nn]ot?|[Ss]oft|[Oo]ptional|[Rr]everse|[Pp]reviously|[Ww]as) )/;
const SENTENCE_END = /(?<=[.!?])(?<!\be\.g\.) (?=\p{Lu}|#\d)/u;
const QUOTATION = /["“][^"“” ]{1,100} [^"“”]{1,200}["”]/g;
const DECORATION = /^[^\p{L}\p{N}#"“']+/u;

/** The statements of a line whose spaces are single, in their order. */
export function parseDependencyLine(line: string, topic: Topic): Statement[] {
  return line
    .replace(QUOTATION, "…")
    .replace(/(?<=#\d{1,9})[/&](?=#\d)/g, ", ")
    .split(FIELD_END)
    .flatMap((field) => field.split(NEXT_LABEL))
    .flatMap((field) => field.split(SENTENCE_END))
    .map((sentence) => sentence.replace(DECORATION, "").trim())
    .flatMap((sentence) => parseLabel(sentence, topic) ?? parseStatements(sentence, topic));
}

/** Null unless one of the label's names, of which there may be three, is a name for dependencies. */
function parseLabel(sentence: string, topic: Topic): Statement[] | null {
  const { names: written = "", text } = LABEL.exec(sentence)?.groups ?? {};
  const names = written
    .split(/[/&,+]| and | or /i)
    .map((name) => name.trim())
    .filter(Boolean);
  const ours = names.filter((name) => BLOCKERS_NAME.test(name) || DEPENDENCIES_NAME.test(name));
  if (ours.length === 0 || names.length > 3 || names.some((name) => name.split(" ").length > 3)) return null;
  // Without a colon, "Blocker" may be a bug's severity, and "Depends on" may head a list of packages.
  const needsColon = /^(?:blocker|depends[ -]on) ?$/i.test(written);
  const isStrict = needsColon ? text !== undefined : names.every((name) => BLOCKERS_NAME.test(name));
  // Under "Dependencies and notes", an issue in the middle of a line may belong to the notes.
  const certainty: Certainty = isStrict ? "strict" : ours.length === names.length ? "described" : "direct";
  // "Dependencies: needs #4"
  return [...parseStatements(text ?? "", topic), { certainty, text: text ?? "" }];
}
