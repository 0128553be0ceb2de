/** How one language's common test frameworks and linters are written. Each pattern sees one line. */
export interface Language {
  files: RegExp;
  /** Declares a test, and captures its name. */
  test: RegExp | null;
  /** Makes a test of the next function. */
  annotation: RegExp | null;
  assertion: RegExp;
  skip: RegExp;
  focus: RegExp | null;
  silencer: RegExp;
  comment: RegExp;
  /** Replaces a function or an object with a stand-in. */
  mock: RegExp;
  /** Lets the product find out that it runs under test. It sees the line with its strings. */
  detectsRunner: RegExp;
  /** Whether tests live in the same files as the code. */
  hasInlineTests?: true;
  /** Whether a function with a test's name always runs, so that an annotation on it is spare. */
  runsByName?: true;
}

const SLASHES = /^\s*(\/\/|\/?\*)/;

const LANGUAGES: Language[] = [
  {
    files: /\.([cm]?[jt]sx?|vue|svelte)$/,
    test: /^\s*(?:await )?(?:Deno\.|t\.)?[xf]?(?:it|test|specify)(?:\.(?:only|skip|todo|fixme|fails|failing|concurrent|serial|(?:each|for|skipIf|runIf)(?:\(.*?\))?))*\s*[(`]\s*(?:(["'`])(?<name>.*?)(?<!\\)\1)?/,
    annotation: null,
    assertion:
      /\b(expect(Type\w*|Error|Assignable)?(\.soft|<.*>)?|assert\w*(\.\w+)*)\s*\(|\.should\b|\bs?t\.(is|not|ok|notOk|true|false|truthy|falsy|fail|error|\w*([eE]quals?|[sS]ame|[mM]atch|[tT]hrows?\w*|[rR]ejects?)|snapshot)\(/,
    skip: /\b(it|test|describe|suite|context|specify|this|t|ctx)(\.\w+)?\.(skip|skipIf|fixme|fails|failing)\s*[.(]|^\s*x(it|test|describe|context)\s*[.(]|\b(it|test|describe)\(.*\b(skip|todo|fails): *(?!false)\S|\b(it|test|describe|suite)(\.\w+)?\.(todo\("",|runIf\()|\bt\.todo\(/,
    focus: /\b(it|test|describe|suite|context|specify)(\.\w+)?\.only\s*[.(]|^\s*f(it|describe)\s*\(\s*["'`]/,
    silencer:
      /(\/\/|\/\*|<!--)\s*((es|ox)lint-disable|biome-ignore|tslint:disable|deno-lint-ignore|@ts-(ignore|nocheck|expect-error)|\$FlowFixMe)/,
    comment: SLASHES,
    mock: /\b(vi|jest|mock|t\.mock|sinon|td)\.(mock|doMock|unstable_mockModule|spyOn|stub\w*|replace\w*|method|module)\(|\.mock(Return|Resolved|Implementation)\w*\(/,
    detectsRunner:
      /\b(VITEST\w*|JEST_WORKER_ID|NODE_TEST_CONTEXT|__vitest_\w+)\b|\bimport\.meta\.(vitest\) *(return|\{ *return)|env\.TEST\b)|\b(NODE_ENV|MODE)\W{1,8}test["'`]|["']test["'] *[!=]==? *process\.env|\btypeof (jest|vi|describe|it|expect) *[!=]=|\bglobal(This)?\.(jest|expect|describe)\b|\b(argv|stack|npm_lifecycle_event)\b.*(\b(vitest|jest|mocha)\b|\.(test|spec)\b[^(])/,
  },
  {
    files: /\.pyi?$/,
    test: /^\s*(?:async )?def (?<name>test(?!_main\()\w*)/,
    annotation: null,
    assertion: /^\s*assert\b|(?<!def )\bassert\w+\(|\bpytest\.(raises|warns)\(/,
    skip: /\b(mark\.(skip|skipif|xfail)|pytest\.(skip|xfail)|skipTest|raise (unittest\.)?SkipTest)\b|@(unittest\.)?(skip|skipIf|skipUnless|expectedFailure)\b/,
    focus: /\bmark\.only\b/,
    silencer: /#\s*(noqa|nosec|(type|pyright|ty):\s*ignore|pylint:\s*disable|(ruff|flake8):\s*noqa|mypy:\s*ignore)/i,
    comment: /^\s*#/,
    mock: /\b(patch(\.object|\.multiple)?|monkeypatch\.setattr)\((?<!client\.patch\()|\.(return_value|side_effect) *=/,
    detectsRunner:
      /\bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b|["'](_?pytest|unittest|test)["'] (not )?in sys\.(modules|argv)|\bsys\.(modules|argv)\b.*\b(pytest|unittest)\b|\bif\b.*\b(settings\.TESTING|app\.testing)\b|\b(co_name|co_filename|stack\(\)).*["']test_/,
  },
  {
    files: /\.go$/,
    test: /^func (?:\(.*?\) )?(?<name>(?:Test(?!Main\b)|Fuzz)\w*)\(|^\s*(?:t\.Run|[XFP]?It)\("(?<title>.*?)"/,
    annotation: null,
    assertion: /\b(t\.(Error|Fatal|Fail)\w*|(assert|require)(\.\w+|\w*)|check[A-Z]\w*|Expect)\(/,
    skip: /\b(t|b|T\(\))\.Skip(f|Now)?\(|^\s*[XP](It|Describe|Context)\(/,
    focus: /^\s*F(It|Describe|Context)\(/,
    silencer: /\/\/\s*(nolint|lint:(file-)?ignore|#nosec)/,
    comment: SLASHES,
    mock: /\.EXPECT\(\)|\.On\(""|\b(go)?monkey\.\w+\(|\bhttpmock\.Register/,
    detectsRunner: /\btesting\.Testing\(\)|\bLookup\("test\.|\bos\.Args\b.*"(-test\.|\.test")/,
  },
  {
    files: /\.rs$/,
    test: null,
    annotation: /#\[(\w+::)?(test|rstest|test_case)\b/,
    assertion: /\bassert\w*!?\(/,
    skip: /#\[(ignore\b|cfg_attr\(.*\bignore\b)/,
    focus: null,
    silencer: /#!?\[(allow|expect)\(/,
    comment: /^\s*\/[/*]/,
    mock: /\.(returning|return_const|return_once|mock_safe)\(/,
    detectsRunner:
      /\bcfg!\((not\()?test\)|#\[cfg(_attr)?\(not\(test\)|#\[cfg\(test\)\] *return\b|"(NEXTEST\w*|RUST_TEST_\w+)"/,
    hasInlineTests: true,
  },
  {
    files: /\.php$/,
    test: /\bfunction (?<name>(?:test|its?_)\w*|[a-z]\w*(?=\(\w+Tester \$I\b))|^\s*(?:it|test)\((["'])(?<title>.*?)\2/,
    annotation: /\* @test\b|#\[(.*[\\ ])?Test[\],]/,
    assertion:
      /(?<!function )\b(assert\w+|expect([A-Z]\w*)?|expects(?!\(\$this->any))\(|->(fail|and|throws|once|twice|never|should(?!Receive)[A-Z]\w*)\(|\$I->(see|dontSee)/,
    skip: /\bmarkTest(Skipped|Incomplete)\(|(\)|^\s*)->(skip\(\s*(["')]|true|fn\b|function\b)|(skip(On\w+|Locally)|todo)\()|^\s*\}\)->skip\(/,
    focus: /\)->only\(\)/,
    silencer: /@(phpstan-ignore|(psalm|phan)-suppress|codingStandardsIgnore|SuppressWarnings\()|phpcs:(ignore|disable)/,
    comment: /^\s*(\/\/|\/?\*|#(?!\[))/,
    mock: /->(shouldReceive|willReturn\w*|andReturn\w*|create(Partial)?Mock|createStub|getMockBuilder|(partialM|m)ock)\(|\bMockery::|::(shouldReceive|fake)\(/,
    detectsRunner:
      /\bPHPUNIT_\w+|\brunningUnitTests\(|\b(class_exists|defined)\(.*\b(PHPUnit|Pest)|(\benvironment\(|\bAPP_ENV\W{1,10})["']test(ing)?["']|\bargv\b.*\b(phpunit|pest)\b/,
    runsByName: true,
  },
  {
    files: /\.rb$/,
    test: /^\s*def (?<name>test_\w*)|^\s*(?:[xf]?(?:it|test|specify|scenario)|should|it_behaves_like|include_examples)[ (]+(["'])(?<title>.*?)\2/,
    annotation: null,
    assertion:
      /(?<!def )\b(assert|refute)\w*[ (]|\bexpect(s|_any_instance_of)?\s*[({]|\.(must_|wont_)|(\.|\{ *|^\s*)should(_not)?(_receive)?\b(?! ["'])|\bis_expected\b/,
    skip: /(^|^\s*before\b.*\{)\s*(skip|pending|(RSpec\.)?x(it|describe|context|specify|scenario|feature))(\s*$|\(|\s+[\w"'%{}:])|^\s*(RSpec\.)?(it|describe|context|specify|scenario|feature)\b(?! *\{).*, (:(skip|pending)\b|(skip|pending): )/,
    focus:
      /^\s*(focus\s*$|(RSpec\.)?(f(it|describe|context|scenario|feature)[ (]+["'A-Z]|(it|describe|context|specify|scenario|feature)\b(?! *\{).*, (:focus\b|focus: true)))/,
    silencer: /#\s*((rubocop|standard):\s*(disable|todo)|typed: ignore)/,
    comment: /^\s*#/,
    mock: /\ballow(_any_instance_of)?\(|\.(stubs?|stub_const|define_singleton_method)\b|\bstub_(const|request)\(/,
    detectsRunner:
      /\benv(\.test\?| *[!=]= *["':]test\b)|\bdefined\?[ (]*(::)?(RSpec|Minitest|Test::Unit)|\b(RAILS|RACK|APP)_ENV\W{1,4}[!=]= *["']test["']|(\$0|\$PROGRAM_NAME|\bcaller)\b.*(rspec|_spec|_test)\b/,
  },
  {
    files: /\.(java|kt)$/,
    test: /\bpublic void (?<name>test\w*)\(/,
    annotation: /@(\w+\.)*(?!Before|After)(\w*Test|TestFactory|TestTemplate)\b/,
    assertion:
      /(?<!void )\b(assert\w+|verify(No\w+|Zero\w+|Complete|Error\w*)?|fail|andExpect\w*)\s*[({<]|\.(expect[A-Z]\w*|should)\(|\.statusCode\([^)]|^\s*assert |\sshould[A-Z]\w* |@Test\(.*\bexpected/,
    skip: /@(\w+\.)*(Disabled\w*|Enabled(On|If|For)\w*|Ignore)\b|@Test\(.*enabled\s*=\s*false|\b(assume(True|False|That)|new SkipException)\(/,
    focus: null,
    silencer: /@Suppress(Warnings|FBWarnings|Lint)?\(|\/\/\s*(NOPMD|NOSONAR|noinspection|CHECKSTYLE[:.]\s*OFF)/,
    comment: SLASHES,
    mock: /\.then(Return|Answer)\(|\b(doReturn|doNothing|doAnswer|mockStatic|mockConstruction|mock|spy|mockk|willReturn)[(<]|@(Mock(ito)?Bean|Mock)\b|\bevery \{/,
    detectsRunner: /"(org\.(junit|testng)|junit|surefire\.|org\.gradle\.test)/,
  },
  {
    files: /\.cs$/,
    test: null,
    annotation: /^\s*\[(.*[[,]\s*)?(\w*(Fact|Theory)|Test(Case(Source)?)?|(Data)?TestMethod)\s*[\](,]/,
    assertion:
      /\b(\w*Assert|Should)\.\w+|\.(Should\w*|Verify(All|NoOtherCalls)?|(Received|DidNotReceive|Must(Not)?HaveHappened)\w*)[(<]|\b(await|return) Verify\(/,
    skip: /\[(\w*(Fact|Theory)|InlineData|TestCase)\(.*\b(Skip|Ignore)\s*=|^\s*Skip = "|[[,]\s*(Ignore|Explicit)\s*[\](]|\b(Assert\.(Ignore|Inconclusive|Skip\w*)|Skip\.If(Not)?)\(/,
    focus: null,
    silencer: /#pragma warning disable|#nullable disable|\bSuppressMessage\(|\/\/ ReSharper disable/,
    comment: SLASHES,
    mock: /\.(Setup(Get)?|Returns(Async)?)[(<]|\bnew Mock<|\b(Substitute\.For|A\.Fake|Mock\.Of)</,
    detectsRunner:
      /\.(Contains|StartsWith|Equals|GetType)\("(xunit|nunit|testhost|Microsoft\.(VisualStudio\.)?Test)|\bIsEnvironment\("Test/i,
  },
];

const TEST_FOLDER = /(^|\/)(tests?|test_\w+|__tests__|specs?|e2e|cypress|[\w.]+\.\w*Tests?)\//i;
const CAMEL_TEST_FOLDER = /[a-z]Tests?\//;
const TEST_NAME = /(^|[/._-])(tests?|spec|cy|e2e)\.\w+$|(^|\/)(test[_-][^/]*|conftest\.py)$|(Tests?|IT|Spec)\.\w+$/;
const SAMPLES = /(^|\/)_*(fixtures?|testdata|snapshots)_*\//;

export function languageOf(path: string): Language | undefined {
  return SAMPLES.test(path) ? undefined : LANGUAGES.find(({ files }) => files.test(path));
}

export function isKnownLanguage(path: string): boolean {
  return LANGUAGES.some(({ files }) => files.test(path));
}

export function isNamedForTests(path: string): boolean {
  return TEST_FOLDER.test(path) || CAMEL_TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

export function mayHoldTests(path: string): boolean {
  const language = languageOf(path);
  return language !== undefined && (language.hasInlineTests || isNamedForTests(path));
}
