import { type Node, type ParseError, printParseErrorCode } from "jsonc-parser";
import type { Fields } from "../../system/json-fields.ts";
import { UserError } from "../../system/user-error.ts";
import { parseJsonTree, TOO_DEEP } from "../../text/parse-json.ts";
import { parseRule } from "./parse-rule.ts";

export const RULE_HINT =
  'A rule is a tool, or a tool with a pattern: "WebSearch", "Bash(make test:*)", "Read(~/.ssh/**)", "WebFetch(domain:example.com)".';

const SHAPE_HINT =
  'The file has this shape: { "permissions": { "allow": ["Bash(make:*)"], "deny": ["Bash(git push:*)"] } }';
const RULE_LISTS = ["allow", "deny", "ask"];
const OTHER_KEYS = ["additionalDirectories", "defaultMode", "disableBypassPermissionsMode", "disableAutoMode"];

interface Mistake {
  offset: number;
  problem: string;
  hint: string;
}

/** Stricter than Claude Code, which drops a faulty file or rule without a word. */
export function parsePermissions(text: string, file: string): Fields {
  const parsed = parseJsonTree(text, { disallowComments: true, allowTrailingComma: false });
  if (!parsed) throw new UserError(`The permissions file ${file} ${TOO_DEEP}.`, { hint: "Rules are flat lists." });
  const { root, errors } = parsed;
  const [mistake] = errors[0] || !root ? [syntaxMistake(errors[0])] : fileMistakes(root);
  if (!mistake) return JSON.parse(text) as Fields;
  const before = text.slice(0, mistake.offset).split("\n");
  const place = `${file}:${before.length}:${(before.at(-1)?.length ?? 0) + 1}`;
  throw new UserError(`The permissions file is faulty at ${place}: ${mistake.problem}.`, { hint: mistake.hint });
}

function syntaxMistake(error: ParseError | undefined): Mistake {
  const name = error ? printParseErrorCode(error.error) : "ValueExpected";
  return {
    offset: error?.offset ?? 0,
    problem: `it is not valid JSON (${name.replace(/\B[A-Z]/g, " $&").toLowerCase()})`,
    hint: "JSON takes double quotes, no comments, and no comma after the last item.",
  };
}

function* fileMistakes(root: Node): Generator<Mistake> {
  yield* objectMistakes(root, "the file");
  const entries = entriesOf(root);
  for (const { key, offset } of entries) {
    if (!RULE_LISTS.includes(key.toLowerCase())) continue;
    yield { offset, problem: `"${key}" is at the top level, where Claude Code ignores it`, hint: SHAPE_HINT };
  }
  const permissions = entries.find(({ key }) => key === "permissions");
  if (permissions) yield* sectionMistakes(permissions.value);
  else yield { offset: root.offset, problem: 'it has no "permissions"', hint: SHAPE_HINT };
}

function* sectionMistakes(section: Node): Generator<Mistake> {
  yield* objectMistakes(section, "permissions");
  for (const { key, offset, value } of entriesOf(section)) {
    if (RULE_LISTS.includes(key)) yield* listMistakes(value, `permissions.${key}`);
    else if (!OTHER_KEYS.includes(key)) {
      const hint = `The keys are: ${[...RULE_LISTS, ...OTHER_KEYS].join(", ")}.`;
      yield { offset, problem: `permissions has the unknown key ${JSON.stringify(key)}`, hint };
    }
  }
}

function* listMistakes(list: Node, path: string): Generator<Mistake> {
  if (list.type !== "array") yield { offset: list.offset, problem: `${path} must be a list`, hint: SHAPE_HINT };
  for (const [index, { type, value, offset }] of (list.children ?? []).entries()) {
    if (type === "string" && parseRule(value)) continue;
    const shown = type === "string" ? JSON.stringify(value) : `of type ${type}`;
    yield { offset, problem: `${path}[${index}] is ${shown}, which is not a rule`, hint: RULE_HINT };
  }
}

function* objectMistakes(node: Node, name: string): Generator<Mistake> {
  if (node.type !== "object") yield { offset: node.offset, problem: `${name} must be an object`, hint: SHAPE_HINT };
  const seen = new Set<string>();
  for (const { key, offset } of entriesOf(node)) {
    if (seen.has(key)) {
      yield { offset, problem: `${JSON.stringify(key)} appears twice, so the first is lost`, hint: "Join the two." };
    }
    seen.add(key);
  }
}

function entriesOf(node: Node): { key: string; offset: number; value: Node }[] {
  return (node.type === "object" ? (node.children ?? []) : []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: String(key.value), offset: key.offset, value }] : [],
  );
}
