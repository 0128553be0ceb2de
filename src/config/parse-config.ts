import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Scalar, visit } from "yaml";
import * as z from "zod";
import { isFields } from "../system/json-fields.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { BAD_BYTE } from "../text/encoding.ts";
import { findContradiction, type Mistake } from "./contradictions.ts";
import { nearestName } from "./nearest-name.ts";
import { parseRepoName } from "./repo-name.ts";
import { type ConfigFile, configSchema } from "./schema.ts";

type Path = readonly PropertyKey[];

/** Reads the YAML of a config file. The first mistake is thrown, with its file and line. */
export function parseConfig(text: string, file: string): ConfigFile {
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true, logLevel: "silent" });
  const place = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  const [broken] = document.errors;
  if (broken) {
    throw new UserError(`${place(broken.pos[0])} is not valid YAML: ${broken.message}.`, {
      hint: "Indent with spaces, write each key once, and put quotes around a value that holds a colon or a #, or starts with @ or %.",
    });
  }
  keepAsTyped(document, place);
  const written = normalise(toValue(document, place));
  const result = configSchema.safeParse(written);
  const mistake = result.success
    ? findContradiction(result.data, written as ConfigFile)
    : explain(result.error.issues, written);
  if (!mistake) return result.data ?? {};
  throw new UserError(`${mistake.subject} in ${place(offsetOf(document, mistake.path))}${mistake.problem}.`, mistake);
}

/** A warning for each value that has lost a character. A bad byte in a comment does no harm. */
export function listBadBytes(text: string, file: string): string[] {
  const [warnings, lines] = [new Set<string>(), new LineCounter()];
  if (!text.includes(BAD_BYTE)) return [];
  visit(parseDocument(text, { lineCounter: lines, logLevel: "silent" }), {
    Scalar(_key, { value, range }) {
      // The value is not quoted, as it may be a secret.
      const place = `${file}:${lines.linePos(range?.[0] ?? 0).line}`;
      if (String(value).includes(BAD_BYTE))
        warnings.add(`The value in ${place} has a character that is not UTF-8. Save the file as UTF-8.`);
    },
  });
  return [...warnings];
}

/** YAML would quietly make 1.1 of the branch `1.10`, and `grep x` of the command `! grep x`. */
function keepAsTyped(document: Document, place: (offset: number) => string): void {
  visit(document, {
    Scalar(_key, node) {
      keepDigits(node);
      if (!node.tag?.startsWith("!")) return;
      throw new UserError(`The value in ${place(node.range?.[0] ?? 0)} starts with !, which YAML would drop.`, {
        hint: "Put quotes around the whole value.",
      });
    },
  });
}

export function keepDigits(node: Scalar): void {
  if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
}

/** Only an alias or a merge can fail here, and the library does not say where. */
function toValue(document: Document, place: (offset: number) => string): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    let offset = 0;
    visit(document, {
      Alias(_key, alias) {
        offset = alias.range?.[0] ?? 0;
        return alias.resolve(document) ? undefined : visit.BREAK;
      },
    });
    throw new UserError(`${place(offset)} is not valid YAML: ${describeError(error)}.`, {
      hint: "Put quotes around a value that starts with * or &.",
    });
  }
}

/** An empty value means the default, and a repo may be given by its name alone. */
function normalise(written: unknown): unknown {
  const cleaned = withoutNulls(written, 0);
  if (!isFields(cleaned) || cleaned.repos === undefined) return cleaned;
  const repos = Array.isArray(cleaned.repos) ? cleaned.repos : [cleaned.repos];
  return { ...cleaned, repos: repos.map((repo) => (isFields(repo) ? repo : { name: repo })) };
}

/** No setting lies this deep, and an alias can refer to itself. */
const DEEPEST = 8;

function withoutNulls(value: unknown, depth: number): unknown {
  if (depth > DEEPEST) return "…";
  if (Array.isArray(value)) return value.filter((item) => item !== null).map((item) => withoutNulls(item, depth + 1));
  if (!isFields(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item, depth + 1)]));
}

function explain(issues: z.core.$ZodIssue[], written: unknown): Mistake {
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (unknown) return unknownKey(unknown.path, unknown.keys[0] ?? "");
  const issue = issues[0] as z.core.$ZodIssue;
  // A list's only item may have been written without the list.
  const value = issue.path.reduce<unknown>((at, key) => (at instanceof Object ? Reflect.get(at, key) : at), written);
  const key = issue.path.findLast((part) => typeof part === "string");
  const example = issue.code === "custom" ? issue.params?.example : undefined;
  // These hold secrets, and errors reach the journal.
  const isSecret = key === "notify" || key === "webhook" || key === "ntfy" || issue.path.includes("env");
  const shown = value === undefined ? "missing" : isSecret ? "set" : JSON.stringify(value).slice(0, 80);
  return {
    path: issue.path,
    subject: `${nameOf(issue.path) || "The config"} is ${shown}`,
    problem: `, but must be ${issue.message}`,
    hint: example ? `For example, write: ${key}: ${example}` : "See config/config.example.yaml in the package.",
  };
}

function unknownKey(parent: Path, key: string): Mistake {
  const known = Object.keys(shapeAt(parent));
  const nearest = nearestName(key, known, Math.max(key.length > 4 ? 2 : 1, key.length / 3));
  return {
    path: [...parent, key],
    subject: `Unknown key ${nameOf([...parent, key])}`,
    problem: "",
    hint: nearest ? `Did you mean ${nearest}?` : (homeOf(key) ?? `The keys there are: ${known.join(", ")}.`),
  };
}

/** Where a key belongs that was written at the wrong depth. */
function homeOf(key: string): string | null {
  const holds = (path: Path): boolean => Object.hasOwn(shapeAt(path), key);
  if (parseRepoName(key)) return `To give a repo settings, start its entry with: - name: ${parseRepoName(key)}`;
  if (holds([])) return "It belongs at the top level, with no indentation.";
  const homes = Object.keys(shapeAt([])).filter((name) => holds(name === "repos" ? [name, 0] : [name]));
  const names = homes.map((name) => (name === "repos" ? "a repo in repos" : name));
  return names.length > 0 ? `It belongs under ${names.join(" or ")}.` : null;
}

function shapeAt(path: Path): z.ZodRawShape {
  let schema: unknown = configSchema;
  for (const key of path) {
    if (schema instanceof z.ZodArray) schema = schema.element;
    else if (schema instanceof z.ZodObject) schema = schema.shape[String(key)];
    if (schema instanceof z.ZodOptional) schema = schema.unwrap();
  }
  return schema instanceof z.ZodObject ? schema.shape : {};
}

function nameOf(path: Path): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`))
    .join("");
}

/** Where the deepest part of `path` that exists in the document starts. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(key)) : undefined;
    // Empty items were dropped before the list was counted.
    const items = isSeq(node) ? node.items.filter((it) => !isScalar(it) || it.value !== null) : [];
    const item = items[Number(key)];
    const marker = pair?.key ?? item;
    if (!isNode(marker)) continue;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}
