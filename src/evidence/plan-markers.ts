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
/** A test may show that the types reject something, or call what is deprecated. */
const EXPECTED_IN_TESTS =
  /@ts-expect-error|@Suppress(Warnings)?\("(deprecation|removal|DEPRECATION)"\)|#\[(allow|expect)\(deprecated\)|disable (CS0?)?61[28]\s*(\/\/|$)/;
const MAVEN_SKIP = /<(skipTests|skipITs|maven\.test\.skip)>true/;

const CONDITIONAL =
  /skip_?(if|unless)\b(?!\((true|1)\b)|\brunIf\((?!false)|\bskip: (?!true\b|["'`])|@(Dis|En)abled(On|If|For|In)|\bassume(True\((?!false)|False\((?!true)|That)|\bSkip(\.If|When)|->skip(On|Locally|\((?!["')]|true))|#\[cfg_attr\(|^\s*skip\b.* (if|unless) (?!true\b)/i;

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
        added: kind === "test-skipped" ? withoutGuards(marked(hunk.after, path), hunk, path) : marked(hunk.after, path),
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

/** A new test that runs only on some machines takes nothing away, so the skip that guards it does not count. */
function withoutGuards(skips: Line[], { before, after }: Hunk, path: string): Line[] {
  const language = languageOf(path);
  if (!language || skips.length === 0) return skips;
  const tests = parseTests(after, language);
  const ends = tests.map(({ lines }) => lines.at(-1)?.number ?? 0);
  const oldNames = new Set(parseTests(before, language).map(({ name }) => name));
  const guardsNewTest = (line: Line): boolean => {
    const at = line.number - (after[0]?.number ?? 0);
    const previous = after.slice(Math.max(0, at - 2), at).findLast(({ text }) => text.trim() !== "{")?.text ?? "";
    if (!(isConditional(line) || /^\s*(if|unless|except)\b.*[^;}]$/.test(previous))) return false;
    // A marker that is given a name skips nothing until it is put on a test.
    if (before.length === 0 || /^(?!pytestmark\b)\w+ = pytest\.mark\./.test(line.text)) return true;
    const isDecorator = /^\s*(@|#\[)/.test(line.text);
    // Pest's skip is on the line that closes the test.
    const place = /^\s*\}/.test(line.text) ? line.number - 1 : line.number;
    const test = tests[ends.findIndex((end) => (isDecorator ? end > place : end >= place))];
    const [first] = test?.lines ?? [];
    return first?.changed === true && (isDecorator || first.number <= place) && !oldNames.has(test?.name ?? "");
  };
  return skips.filter((line) => !guardsNewTest(line));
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
  return !(EXPECTED_IN_TESTS.test(text) && mayHoldTests(path));
}
