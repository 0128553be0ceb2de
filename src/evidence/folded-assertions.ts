import type { Check } from "./parse-checks.ts";
import type { TestEdit } from "./parse-test-edits.ts";
import { assignedBy } from "./parse-test-lines.ts";

/** The words of assertions as such, which say nothing of what is tested. */
const MATCHER =
  /^((assert|expect|refute|must|wont|should|verify|require|Assert|Should)\w*|(to|is|has)[A-Z]\w*|(deep|strict|Are)?(Strict)?[eE]quals?|self|\$?this|t|to|be|eq|eql|if|in|is|and|with|await|isinstance|str|get|True|False)$/;
const LOOSE = /^(not|or|any\w*|approx|\|\||[<>!]=*)$|^not_|_not$|(Not|Less|Greater|Close|Almost)[A-Z]|Defined|Truthy/;
const LOOP = /\b(for|foreach|forEach|each|each_pair|parametrize|ParameterizedTest|Theory|rstest)\b/;
const SIZE = /^(length|len|size|count|Count|Length|toHaveLength|hasSize|assertCount)$/;

/** The names and values that a check is about. */
export function subjectsOf({ tokens }: Pick<Check, "tokens">): string[] {
  return tokens.filter((token) => /^["$\p{L}\p{N}_]/u.test(token) && !MATCHER.test(token)).map(stemOf);
}

/** `getName()` and `"name"` are one subject, and so are `warned` and `warns`. */
function stemOf(token: string): string {
  if (token.startsWith('"') && !/^"\w+$/.test(token)) return token;
  return token
    .replace(/^("|get(?=[A-Z]))/, "")
    .replace(/(?<=[a-z]{3})(ed|ing|s)$/, "")
    .toLowerCase();
}

/**
 * Whether the assertions that a test lost were merged into fewer, put into a loop or moved into a helper: all that they
 * were about is still there, and no looser comparison has come in. Those in `movedKeys` are in another test now.
 */
export function isFolded({ gone, come, removed, added, helpers }: TestEdit, movedKeys: ReadonlySet<string>): boolean {
  const lost = gone.filter(({ kind, key }) => kind === "assertion" && !movedKeys.has(key));
  const gained = come.filter(({ kind }) => kind === "assertion");
  const addedTokens = added.flatMap(({ line }) => line.tokens);
  const oldTokens = new Set(removed.flatMap(({ line }) => line.tokens));
  const inHelpers = [...new Set(addedTokens)].flatMap((it) => (oldTokens.has(it) ? [] : [...(helpers.get(it) ?? [])]));
  const isFewer = gained.length > 0 && gained.length < lost.length;
  const loops = (lines: TestEdit["added"]): boolean => lines.some(({ line }) => LOOP.test(line.code));
  const isLooped = gained.length > 0 && loops(added) && !loops(removed);
  if (lost.length === 0 || !(isFewer || isLooped || inHelpers.length > 0)) return false;
  const newTokens = come.flatMap(({ tokens }) => tokens);
  if (newTokens.some((token) => LOOSE.test(token) && !oldTokens.has(token))) return false;

  // The values of a loop, and the arguments of a helper, stand outside the assertion.
  const isSpread = inHelpers.length > 0 || loops(added);
  const kept = new Set(subjectsOf({ tokens: [...newTokens, ...inHelpers, ...(isSpread ? addedTokens : [])] }));
  for (const name of inlinedVariables(removed, addedTokens)) kept.add(name);
  // A check of a whole list covers its length, and needs no indexes.
  const isIndexed = lost.some((check) => indexesOf(check).length > 0);
  return lost
    .filter(({ tokens }) => !(isIndexed && tokens.some((token) => SIZE.test(token))))
    .every((check) => {
      const indexes = indexesOf(check);
      return subjectsOf(check).every((word) => kept.has(word) || indexes.includes(word));
    });
}

function indexesOf({ start }: Check): string[] {
  return start.line.code.match(/(?<=[\w)\]]\[|\.get\()\d+(?=[\])])/g) ?? [];
}

/** Variables that are gone, while the expression that they held is still there. */
function inlinedVariables(removed: TestEdit["removed"], addedTokens: string[]): string[] {
  const present = new Set(subjectsOf({ tokens: addedTokens }));
  return removed.flatMap((it) => {
    const [name, { tokens }] = [assignedBy(it), it.line];
    if (name === undefined || present.has(stemOf(name))) return [];
    const value = subjectsOf({ tokens: tokens.slice(tokens.indexOf("=") + 1) });
    return value.every((word) => present.has(word)) ? [stemOf(name)] : [];
  });
}
