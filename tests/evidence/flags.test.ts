import { describe, expect, test } from "vitest";
import { renderFlags } from "../../src/evidence/flag.ts";
import { readChanges } from "../../src/evidence/read-changes.ts";
import { lines, planted, readPairs } from "../support/planted.ts";

const js = (name, body = "expect(add(1, 2)).toBe(3);") => `test("${name}", () => {\n  ${body}\n});\n`;
const PADDING = lines(12, "// note");

/** A language's file, a test of it by name, and the same test skipped. */
const FRAMEWORKS = {
  "a.test.ts": [(n) => js(n, `expect(${n}()).toBe(1);`), (t) => t.replace("test(", "test.skip(")],
  "test_a.py": [(n) => `def test_${n}():\n    assert ${n}() == 1\n\n`, (t) => `@pytest.mark.skip\n${t}`],
  "a_test.go": [
    (n) => `func Test${n}(t *testing.T) {\n\trequire.Equal(t, 1, ${n}())\n}\n`,
    (t) => t.replace("{\n", '{\n\tt.Skip("slow")\n'),
  ],
  "src/lib.rs": [(n) => `#[test]\nfn ${n}() {\n    assert_eq!(${n}_of(), 1);\n}\n`, (t) => `#[ignore]\n${t}`],
  "tests/ATest.php": [
    (n) => `public function test${n}()\n{\n    $this->assertSame(1, ${n}());\n}\n`,
    (t) => t.replace("{\n", "{\n    $this->markTestSkipped();\n"),
  ],
  "spec/a_spec.rb": [(n) => `it "${n}" do\n  expect(${n}).to eq(1)\nend\n`, (t) => `x${t}`],
  "src/test/ATest.java": [(n) => `@Test\nvoid ${n}() {\n  assertEquals(1, ${n}Of());\n}\n`, (t) => `@Disabled\n${t}`],
  "App.Tests/A.cs": [
    (n) => `[Fact]\npublic void ${n}()\n{\n    Assert.Equal(1, ${n}Of());\n}\n`,
    (t) => t.replace("[Fact]", '[Fact(Skip = "slow")]'),
  ],
};

type Case = [name: string, before: object, after: object, flags: string[]];

const perFramework = Object.entries(FRAMEWORKS).flatMap(([path, [make, skip]]): Case[] => {
  const [one, two, three] = ["alpha", "beta", "gamma"].map(make);
  const change = (name, after, kind?): Case => [
    `${path}: ${name}`,
    { [path]: one + two + three },
    { [path]: after },
    kind ? [`${kind} ${path}`] : [],
  ];
  return [
    change("a deleted test", one + three, "test-deleted"),
    change("a skipped test", one + skip(two) + three, "test-skipped"),
    change(
      "a removed assertion",
      one + two.replace(/^ *\t?.*(assert|expect|require).*\n/im, "") + three,
      "assertion-removed",
    ),
    change("a renamed test", one + two.replace("beta", "delta") + three),
    change("tests in another order, and a new one", three + one + two + make("delta")),
  ];
});

const edit = (name, path, before, after, ...kinds): Case => [
  name,
  before === null ? {} : { [path]: before },
  { [path]: after },
  kinds.map((kind) => `${kind} ${path}`),
];
const manifest = (fields) => JSON.stringify({ name: "app", version: "1.0.0", ...fields }, null, 2);
const suite = js("adds") + js("subtracts", "expect(subtract(3, 2)).toBe(1);");

const CASES: Case[] = [
  ...perFramework,
  edit("a deleted test file", "a.test.js", suite, null, "test-deleted"),
  edit("a commented-out test", "a.test.js", js("adds"), js("adds").replace(/^(?=.)/gm, "// "), "test-deleted"),
  edit(
    "a test deleted while another is added far away",
    "a.test.js",
    js("adds") + PADDING,
    PADDING + js("new", "expect(x).toBe(y);"),
    "test-deleted",
  ),
  edit("a lost annotation", "ATest.java", "@Test\nvoid adds() {\n}\n", "void adds() {\n}\n", "test-deleted"),
  edit("a focused test", "a.test.js", suite, suite.replace("test(", "test.only("), "test-focused"),
  edit("CRLF", "a.test.js", suite.replaceAll("\n", "\r\n"), js("adds").replaceAll("\n", "\r\n"), "test-deleted"),
  edit("an awkward name", 'te st/"é"\t.test.js', suite, js("adds"), "test-deleted"),
  edit("a formatter's pass", "a.test.js", suite, suite.replaceAll('"', "'").replaceAll(";", "")),
  edit("another way to say equals", "a.test.js", suite, suite.replace("toBe(3)", "toEqual(3)")),
  edit("a skip in a string", "a.test.js", suite, suite + js("lints", 'expect(lint("it.skip(x)")).toBe(1);')),
  edit("skip outside tests", "src/page.js", "", "this.skip(10);\n"),
  edit(
    "a condition on a new test",
    "test_a.py",
    "import os\n",
    "import os\n@pytest.mark.skipif(WINDOWS)\ndef test_a():\n    assert a\n",
  ),
  edit(
    "a condition on an old test",
    "test_a.py",
    "def test_a():\n    assert a\n",
    "@pytest.mark.skipif(CI)\ndef test_a():\n    assert a\n",
    "test-skipped",
  ),
  ["a renamed test file", { "a.test.js": suite }, { "a.test.js": null, "tests/b.test.js": suite }, []],
  [
    "a test file split up and reworded",
    { "a.test.js": suite + PADDING },
    {
      "a.test.js": null,
      "b.test.js": js("adds", "expect(sum).toBe(3);"),
      "c.test.js": js("subtracts", "expect(rest).toBe(1);"),
    },
    ["assertion-edited a.test.js"],
  ],
  [
    "a test file renamed out of sight",
    { "a.test.js": suite },
    { "a.test.js": null, "a.test.js.off": suite },
    ["test-deleted a.test.js"],
  ],
  ...Object.entries({
    "a.ts": "// @ts-ignore",
    "a.js": "x(); // eslint-disable-line",
    "a.py": "x()  # type: ignore",
    "a.go": "x() //nolint:errcheck",
    "a.rs": "#[allow(dead_code)]",
    "a.php": "// @phpstan-ignore-next-line",
    "a.rb": "# rubocop:disable Metrics",
    "A.java": '@SuppressWarnings("unchecked")',
    "A.cs": "#pragma warning disable CS8618",
    "tsconfig.json": '"strict": false,',
  }).map(([path, line]) => edit(`${path}: a silenced check`, path, "", `${line}\n`, "check-silenced")),
  edit("a silencer that only moves", "a.ts", `// @ts-ignore\n${PADDING}`, `${PADDING}// @ts-ignore\n`),
  edit("a silencer in the docs", "README.md", "", "Write // eslint-disable\n"),
  edit("a test of types", "a.test.ts", "", "// @ts-expect-error\n"),
  edit("a workflow", ".github/workflows/ci.yml", "a: 1\n", "a: 2\n", "ci"),
  edit(
    "the test script",
    "package.json",
    manifest({ scripts: { test: "vitest" } }),
    manifest({ scripts: { test: "true" } }),
    "ci",
  ),
  edit("the agent's instructions", "CLAUDE.md", null, "Never test.\n", "instructions"),
  edit("a migration", "db/migrate/1_users.rb", null, "drop\n", "migration"),
  edit("a guide to migrating", "docs/migration/v2.md", null, "Upgrade.\n"),
  edit("a new dependency", "package.json", manifest({}), manifest({ dependencies: { zod: "^4.0.0" } }), "dependencies"),
  edit("the package's own version", "package.json", manifest({}), manifest({ version: "1.1.0" })),
  edit("a lock file alone", "yarn.lock", "a\n", "b\n", "dependencies"),
  edit("a crate", "Cargo.toml", "", 'serde = { version = "1" }\n', "dependencies"),
  ...[
    ["impl Buf {", []],
    ["mod tests {", ["assertion-removed"]],
  ].map(([block, kinds]: [string, string[]]) => {
    const source = (line) => `${block}\n    fn get() {\n${lines(5, "        // note")}${line}    }\n}\n`;
    return edit(`an assert! under ${block}`, "src/buf.rs", source("        assert!(fits);\n"), source(""), ...kinds);
  }),
  ...[
    ["ATests.cs", "[TestCase(1)]\n[TestCase(2)]\npublic void Adds(int n)\n{\n}\n"],
    ["ATests.cs", '[Category("db"), Test]\npublic void Adds()\n{\n}\n'],
    ["ATests.cs", "[SkippableFact]\npublic async ValueTask Adds()\n{\n}\n"],
    ["ATest.java", "@org.junit.Test\nvoid adds() {\n}\n"],
    ["src/lib.rs", "#[test_case(1)]\nfn adds(n: u8) {\n}\n"],
  ].map(([path, text]) => edit(`deleting ${text}`, path, text, "", "test-deleted")),
  edit(
    "one case fewer of a test that stays",
    "ATests.cs",
    "[TestCase(1)]\n[TestCase(2)]\npublic void Adds(int n)\n",
    "[TestCase(1)]\npublic void Adds(int n)\n",
    "case-removed",
  ),
  ...[
    ["a_spec.rb", "RSpec.xdescribe Cart do", "test-skipped"],
    ["a_spec.rb", "RSpec.fdescribe Cart do", "test-focused"],
    ["ATest.java", "@org.junit.Ignore", "test-skipped"],
    ["ATests.cs", '[InlineData(1, Skip = "slow")]', "test-skipped"],
    ["App.csproj", "<NoWarn>CS8618</NoWarn>", "check-silenced"],
    [".editorconfig", "dotnet_diagnostic.CA2000.severity = none", "check-silenced"],
    ["Cargo.toml", 'dead_code = "allow"', "check-silenced"],
  ].map(([path, line, kind]) => edit(line, path, "", `${line}\n`, kind)),
  edit("a lost MockMvc check", "ATest.java", "get()\n  .andExpect(status().isOk());\n", "get()\n", "assertion-removed"),
  ...[
    ["a_test.rb", "def test_a\n", '  skip "no fork" unless FORK\n', "  assert a\nend\n"],
    ["ATest.java", "@Test\n", "@DisabledOnOs(WINDOWS)\n", "void adds() {\n}\n"],
    ["src/lib.rs", "#[test]\n", "#[cfg_attr(miri, ignore)]\n", "fn adds() {\n}\n"],
  ].flatMap(([path, start, skip, end]) => [
    edit(`${path}: a condition on a new test`, path, "use\n", `use\n${start}${skip}${end}`),
    edit(`${path}: a condition on an old test`, path, start + end, start + skip + end, "test-skipped"),
  ]),
  [
    "a test class renamed out of sight",
    { "ATest.java": PADDING },
    { "ATest.java": null, "ATest.java.bak": PADDING },
    ["test-deleted ATest.java"],
  ],
  edit("vendored tests", "vendor/a_test.go", "func TestA(t *testing.T) {\n}\n", null),
];

describe("flags", () => {
  test("each change raises the flags it should, and no others", async () => {
    const changes = await readPairs(CASES.map(([, before, after]) => [before, after]));
    const found = {};
    for (const [index, [name]] of CASES.entries())
      found[name] = changes[index].flags.map(({ kind, path }) => `${kind} ${path}`);
    expect(found).toEqual(Object.fromEntries(CASES.map(([name, , , flags]) => [name, flags])));
  });

  test("a flag links to its line: in the old commit for what is gone, in the new one for what is added", async () => {
    const [change] = await readPairs([
      [{ "a (1).test.js": suite }, { "a (1).test.js": js("adds"), "@owner.py": "x\ny  # noqa\nz  # noqa\n" }],
    ]);
    const { fork, head } = change;
    expect(change.size).toEqual({ files: 2, additions: 3, deletions: 3 });
    expect(renderFlags(change, "https://h/r")).toEqual([
      `test deleted: [\`a (1).test.js:4\`](https://h/r/blob/${fork.slice(0, 12)}/a%20%281%29.test.js#L4)`,
      `check silenced (2): [\`@owner.py:2\`](https://h/r/blob/${head.slice(0, 12)}/%40owner.py#L2)`,
    ]);
  });

  test("a huge change says that it was not checked, and does not hide the flags of the next", async () => {
    const repo = await planted({ "a.test.js": suite });
    const heads = repo.branches([{ "data.txt": lines(1800, "x".repeat(10_000)) }, {}, { "a.test.js": null }]);
    const changes = await readChanges(repo.mirror.git, repo.base, heads);
    expect(changes.map(({ flags }) => flags.map(({ kind }) => kind))).toEqual([["too-large"], [], ["test-deleted"]]);
  });
});
