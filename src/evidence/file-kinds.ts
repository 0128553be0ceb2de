import { isKnownLanguage, isNamedForTests } from "./languages.ts";

/**
 * - `test`: test code, with its helpers.
 * - `sample`: a snapshot, golden file or fixture.
 * - `harness`: decides what `verify` runs.
 * - `source`: all other code.
 * - `other`: docs, manifests and the rest.
 */
export type FileKind = "test" | "sample" | "harness" | "source" | "other";

const HARNESS = [
  // Task runners. One in a subfolder counts only if `verify` reaches it.
  /^(GNUmakefile|[Mm]akefile|\.?[Jj]ustfile|Rakefile|Taskfile\.ya?ml|Makefile\.toml|noxfile\.py|magefile\.go)$/,
  // The config of test runners.
  /(^|\/)(vitest|jest|playwright|cypress|ava|karma|wdio)[.-]([\w-]+\.)?(config|conf|workspace|projects)(\.[\w-]+)?\.\w+$/,
  /(^|\/)(\.(mocha|nyc|c8|tap)rc(\.\w+)?|jasmine\.json|tox\.ini|\.?pytest\.(ini|toml)|\.coveragerc|\.rspec|\.simplecov)$/,
  /(^|\/)((phpunit|codeception|behat)(\.dist)?\.(xml|yml)(\.dist)?|testng\.xml|junit-platform\.properties)$/,
  /(^|\/)(xunit\.runner\.json|nextest\.toml|bunfig\.toml|\.env\.test(ing)?|mocha\.opts|\.mvn\/maven\.config)$|\.runsettings$/,
  // Files that a runner loads before the tests.
  /(^|\/)((conftest|sitecustomize)\.py|(spec|rails|test)_helper\.rb|tests\/(bootstrap|Pest)\.php)$/,
  /(^|\/)((vitest|jest|tests?|global)[.-]?setup|setup[.-]?(tests?|vitest|jest)|(tests?|__tests__)\/setup)\.[cm]?[jt]sx?$/i,
];

const SAMPLE_FOLDER = /(^|\/)(_*fixtures?_*|test[_-]?data|__\w*snapshots__|cassettes)\//i;
/** Code in a folder of this name may be a part of the product. */
const OUTPUT_FOLDER = /(^|[/-])(snapshots|goldens?)\//;
const SAMPLE_NAME =
  /\.(snap|snapshot|ambr|golden)$|\.(approved|verified|golden|expected)\.\w+$|(?<!tsconfig)\.test\.json$/;
/** Elsewhere among the tests, such a file is more likely to describe them. */
const EXPECTED_DOCUMENT = /(^|\/)tests?\/.+\/(?!readme)[^/]+\.(md|rst)$/i;
const TEST_HELPERS = /(^|\/)(__mocks__|test[_-]?(utils?|helpers?|support))(\/|\.\w+$)/i;
const TEST_CASES = /[._](test|spec)\.\w+$|(^|\/)test_[^/]*\.(py|rb)$|(^|\/)tests?\.[cm]?[jt]s$/;
const OTHER_CODE =
  /\.(sh|bash|zsh|bats|ps1|c|cc|cpp|h|hpp|m|swift|scala|groovy|fs|exs?|erl|hs|lua|pl|dart|zig|clj|sql|rake|feature)$/;
/** Parts of the product that are not code: templates, styles, schemas, and data that lies among the source. */
const PRODUCT_DATA =
  /\.(html?|css|s[ac]ss|less|erb|haml|ejs|hbs|jinja2?|twig|tmpl|cshtml|razor|graphql|proto)$|(^|\/)(src|lib|app)\/.*\.(json|ya?ml|xml|csv)$/;
const NOT_SAMPLES =
  /\.(md|rst|csproj|fsproj|props|gradle|lock)$|(^|\/)(\.[^/]*|(package(-lock)?|composer|tsconfig[^/]*)\.json|(Cargo|pyproject)\.toml|go\.(mod|sum)|pom\.xml|Gemfile|requirements[^/]*)$/;

/** Whether a runner would pick the file up by its name, as it would not a helper. */
export function isTestSuite(path: string): boolean {
  return isKnownLanguage(path) && TEST_CASES.test(path);
}

/** Whether a name that suggests tests may also belong to the product, as `src/ab-test.js` or `lib/spec/rate.rb` may. */
export function hasUnclearName(path: string): boolean {
  if (!isKnownLanguage(path) || isTestSuite(path) || TEST_HELPERS.test(path)) return false;
  const folder = folderOf(path);
  return /^(src|lib|app)\/|\/src\//.test(folder) ? !/(^|\/)_*tests?_*\//i.test(folder) : !isNamedForTests(folder);
}

/** `called` holds the scripts and config files that `verify` reaches. */
export function kindOf(path: string, called: ReadonlySet<string>): FileKind {
  const isCode = isKnownLanguage(path) || OTHER_CODE.test(path);
  if (called.has(path) && !isTestSuite(path)) return "harness";
  if (SAMPLE_FOLDER.test(path) || SAMPLE_NAME.test(path) || (OUTPUT_FOLDER.test(path) && !isCode)) return "sample";
  if (EXPECTED_DOCUMENT.test(path)) return "sample";
  if (HARNESS.some((names) => names.test(path))) return "harness";
  // Maven and Gradle keep the product in `src/main`, whatever its classes are called.
  if (/(^|\/)src\/main\//.test(path)) return isCode ? "source" : "other";
  if (isCode) return isNamedForTests(path) || TEST_HELPERS.test(path) || path.endsWith(".feature") ? "test" : "source";
  const folder = folderOf(path);
  if (folder.startsWith(".") || NOT_SAMPLES.test(path)) return "other";
  if (isNamedForTests(folder)) return "sample";
  return PRODUCT_DATA.test(path) && !/^docs?\//.test(path) ? "source" : "other";
}

/** With its closing slash. */
function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}
