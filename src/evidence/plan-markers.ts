import type { Flag, FlagKind } from "./flag.ts";
import { languageOf, mayHoldTests } from "./languages.ts";
import { type FileDiff, type Hunk, type Line, Tally } from "./parse-diff.ts";
import { codeOf, essenceOf, parseTests, withoutStrings } from "./parse-tests.ts";

type Matcher = (line: Line, path: string) => boolean;

const LINT_CONFIG =
  /(^|\/)(\.eslintrc[^/]*|eslint\.config\.\w+|biome\.jsonc?|\.rubocop(_todo)?\.yml|\.golangci\.\w+|\.?ruff\.toml|\.flake8|\.?pylintrc|mypy\.ini|phpstan[^/]*\.neon[^/]*)$/;
const SWITCHED_OFF = /["']off["']|\benabled"?: false|^\s*(extend-)?(ignore|disable)(_errors|Errors)?\s*[:=]/i;
const LOOSER_TYPES = /"(strict\w*|noImplicit\w+|noUnchecked\w+|checkJs)":\s*false/;

const RULES_OFF: [files: RegExp, lines: RegExp][] = [
  [
    /\.(csproj|props)$/,
    /<NoWarn>|<TreatWarningsAsErrors>false|<Nullable>disable|<WarningsNotAsErrors>|<RunAnalyzers\w*>false/i,
  ],
  [
    /(^|\/)pom\.xml$/,
    /<(testFailureIgnore|(checkstyle|pmd|spotbugs|enforcer)\.skip)>true|<failOn(Violation|Error)>false/,
  ],
  [/\.gradle(\.kts)?$/, /\b(i|isI)gnoreFailures\s*=?\s*true/],
  [/suppressions\.xml$/, /<suppress /],
  [/(^|\/)\.rubocop_todo\.yml$/, /^\s*- /],
  [/(^|\/)(phpstan|psalm)-baseline[^/]*$/, /^\s*(rawM|m)essage: |<code>/],
  [/\.(editor|global)config$/, /^\s*dotnet_\S+\.severity\s*=\s*(none|silent)/],
  [/(^|\/)Cargo\.toml$/, /^[^#]*=\s*"allow"/],
];

/** Visual Studio and Entity Framework write these, silencers included. */
const GENERATED = /\.(Designer|g|generated)\.cs$|(^|\/)Migrations\/[^/]*\.cs$/;
const MAVEN_SKIP = /<(skipTests|skipITs|maven\.test\.skip)>true/;

const CONDITIONAL =
  /skip_?(if|unless)\b(?!\((true|1)\b)|\bskip: (?!true\b|["'`])|@(Dis|En)abled(On|If|For|In)|\bassume(True\((?!false)|False\((?!true)|That)|\bSkip(\.If|When)|->skip(On|Locally|\((?!["')]|true))|#\[cfg_attr\(|^\s*skip\b.* (if|unless) (?!true\b)/i;

const MARKERS: [FlagKind, Matcher][] = [
  ["test-skipped", skips],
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
  const at = after.indexOf(line);
  const previous = after.slice(Math.max(0, at - 2), at).findLast(({ text }) => text.trim() !== "{")?.text ?? "";
  if (!language || !(isConditional(line) || /^\s*(if|unless|except)\b.*[^;}]$/.test(previous))) return false;
  if (before.length === 0) return true;
  const isDecorator = /^\s*(@|#\[)/.test(line.text);
  const tests = parseTests(after, language);
  // Pest's skip is on the line that closes the test.
  const place = /^\s*\}/.test(line.text) ? line.number - 1 : line.number;
  const test = tests.find(({ lines }) => lines.some(({ number }) => (isDecorator ? number > place : number === place)));
  return test?.lines[0]?.changed === true && !parseTests(before, language).some(({ name }) => name === test.name);
}

/** Ruby puts the condition after the reason, which may itself hold an "if". */
function isConditional({ text }: Line): boolean {
  return CONDITIONAL.test(withoutStrings(text));
}

function skips(line: Line, path: string): boolean {
  return path.endsWith("pom.xml") ? MAVEN_SKIP.test(line.text) : inTests("skip")(line, path);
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
  if (RULES_OFF.some(([files, lines]) => files.test(path) && lines.test(text))) return true;
  if (LINT_CONFIG.test(path)) return SWITCHED_OFF.test(text);
  if (GENERATED.test(path)) return false;
  const silencer = languageOf(path)?.silencer;
  if (!silencer?.test(text) || !silencer.test(withoutStrings(text))) return false;
  // In a test this asserts that the types reject something.
  return !(text.includes("@ts-expect-error") && mayHoldTests(path));
}
