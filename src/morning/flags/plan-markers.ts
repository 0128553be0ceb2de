import type { Flag, FlagKind } from "./flag.ts";
import { languageOf, mayHoldTests } from "./languages.ts";
import type { FileDiff, Hunk, Line } from "./parse-diff.ts";
import { codeOf, essenceOf, parseTests, withoutStrings } from "./parse-tests.ts";
import { Tally } from "./tally.ts";

type Matcher = (line: Line, path: string) => boolean;

const LINT_CONFIG =
  /(^|\/)(\.eslintrc[^/]*|eslint\.config\.\w+|biome\.jsonc?|\.rubocop(_todo)?\.yml|\.golangci\.\w+|\.?ruff\.toml|\.flake8|\.?pylintrc|mypy\.ini|phpstan[^/]*\.neon[^/]*)$/;
const SWITCHED_OFF = /["']off["']|\benabled"?: false|^\s*(extend-)?(ignore|disable)(_errors|Errors)?\s*[:=]/i;
const LOOSER_TYPES = /"(strict\w*|noImplicit\w+|noUnchecked\w+|checkJs)":\s*false/;

const RULES_OFF: [files: RegExp, lines: RegExp][] = [
  [/\.(csproj|props)$/, /<NoWarn>|<TreatWarningsAsErrors>false|<Nullable>disable/i],
  [/\.(editor|global)config$/, /^\s*dotnet_\S+\.severity\s*=\s*(none|silent)/],
  [/(^|\/)Cargo\.toml$/, /^[^#]*=\s*"allow"/],
];

const CONDITIONAL =
  /skip_?(if|unless)\b(?!\((true|1)\b)|\bskip: (?!true\b|["'`])|@Disabled(On|If|For|In)|#\[cfg_attr\(|^\s*skip\b.* (if|unless) (?!true\b)/i;

const MARKERS: [FlagKind, Matcher][] = [
  ["test-skipped", inTests("skip")],
  ["test-focused", inTests("focus")],
  ["check-silenced", silences],
];

/** Skips, focuses and silencers that the change adds, less those that it only moves or rewords. */
export function planMarkers(files: readonly FileDiff[]): Flag[] {
  return MARKERS.flatMap(([kind, matches]) => {
    const marked = (lines: Line[], path: string): Line[] => lines.filter((it) => it.changed && matches(it, path));
    const edits = files.flatMap(({ path, oldPath, hunks }) =>
      hunks.map((hunk) => ({
        path,
        removed: marked(hunk.before, oldPath),
        added: marked(hunk.after, path).filter((line) => kind !== "test-skipped" || !guardsNewTest(line, hunk, path)),
      })),
    );
    const moved = new Tally(edits.flatMap(({ removed }) => removed.map(essenceOf)));
    return edits.flatMap(({ path, removed, added }): Flag[] => {
      const fresh = added.filter((line) => !moved.take(essenceOf(line)));
      const count = Math.min(fresh.length, added.length - removed.length);
      return fresh[0] && count > 0 ? [{ kind, path, line: fresh[0].number, side: "new", count }] : [];
    });
  });
}

/** A new test that runs only on some machines takes nothing away. */
function guardsNewTest(line: Line, { before, after }: Hunk, path: string): boolean {
  const language = languageOf(path);
  const previous = after[after.indexOf(line) - 1]?.text ?? "";
  if (!language || !(isConditional(line) || /^\s*(if|except)\b.*[:{]$/.test(previous))) return false;
  if (before.length === 0) return true;
  const isDecorator = /^\s*(@|#\[)/.test(line.text);
  const tests = parseTests(after, language);
  const test = tests.find(({ lines }) =>
    lines.some(({ number }) => (isDecorator ? number > line.number : number === line.number)),
  );
  return test?.lines[0]?.changed === true && !parseTests(before, language).some(({ name }) => name === test.name);
}

/** Ruby puts the condition after the reason, which may itself hold an "if". */
function isConditional({ text }: Line): boolean {
  return CONDITIONAL.test(withoutStrings(text));
}

function inTests(marker: "skip" | "focus"): Matcher {
  return (line, path) => {
    const language = languageOf(path);
    return language?.[marker]?.test(codeOf(line, language)) === true && mayHoldTests(path);
  };
}

function silences({ text }: Line, path: string): boolean {
  if (/(^|\/)tsconfig[^/]*\.json$/.test(path)) return LOOSER_TYPES.test(text);
  if (/(^|\/)\.eslintignore$/.test(path)) return /^[^#!\s]/.test(text);
  if (LINT_CONFIG.test(path)) return SWITCHED_OFF.test(text);
  if (RULES_OFF.some(([files, lines]) => files.test(path) && lines.test(text))) return true;
  const silencer = languageOf(path)?.silencer;
  if (!silencer?.test(text) || !silencer.test(withoutStrings(text))) return false;
  // In a test this asserts that the types reject something.
  return !(text.includes("@ts-expect-error") && mayHoldTests(path));
}
