import { expect, test } from "vitest";
import { withRaisedKinds } from "../support/patches.ts";

/** For each language: a test file around a body, and the lines that the rules are about. `N` is the expected value. */
const LANGUAGES = {
  "a.test.ts": {
    around: 'it("sums", () => {\nBODY\n});',
    check: "expect(sum(a)).toBe(N);",
    long: "expect(sum(a))\n    .toBe(\n      N,\n    );",
    leave: "return;",
    swallow: ["try {", "} catch {}"],
    mock: 'vi.spyOn(cart, "sum").mockReturnValue(3);',
    loop: ["for (const [it, n] of [[a, 3], [b, 4]]) {", "expect(sum(it)).toBe(n);", "}"],
    helper: ["sumsTo(a, 3);", "sumsTo(b, 4);", "function sumsTo(it, n) {\n  expect(sum(it)).toBe(n);\n}"],
    detects: ["src/a.ts", 'if (process.env.NODE_ENV === "test") return 3;'],
    config: "jest.config.ts",
  },
  "tests/test_a.py": {
    around: "def test_sums():\nBODY",
    check: "assert sum(a) == N",
    long: "assert sum(a) == (\n    N\n  )",
    leave: "return",
    swallow: ["try:", "except AssertionError: pass"],
    mock: 'monkeypatch.setattr(cart, "sum", lambda _: 3)',
    loop: ["for it, n in [(a, 3), (b, 4)]:", "assert sum(it) == n", ""],
    helper: ["sums_to(a, 3)", "sums_to(b, 4)", "def sums_to(it, n):\n  assert sum(it) == n"],
    detects: ["a.py", 'if "pytest" in sys.modules:'],
    config: "tests/conftest.py",
  },
  "a_test.go": {
    around: "func TestSums(t *testing.T) {\nBODY\n}",
    check: "require.Equal(t, N, sum(a))",
    long: "require.Equal(t,\n    N,\n    sum(a))",
    leave: "return",
    swallow: ["defer func() { recover() }(); {", "}"],
    mock: "gomonkey.ApplyFuncReturn(sum, 3)",
    loop: ["for it, n := range map[Cart]int{a: 3, b: 4} {", "require.Equal(t, n, sum(it))", "}"],
    helper: [
      "sumsTo(t, a, 3)",
      "sumsTo(t, b, 4)",
      "func sumsTo(t T, it Cart, n int) {\n  require.Equal(t, n, sum(it))\n}",
    ],
    detects: ["a.go", "if testing.Testing() {"],
    config: "Makefile",
  },
  "src/lib.rs": {
    around: "#[test]\nfn sums() {\nBODY\n}",
    check: "assert_eq!(sum(a), N);",
    long: "assert_eq!(\n    sum(a),\n    N\n  );",
    leave: "return;",
    swallow: ["let _ = catch_unwind(|| {", "});"],
    mock: "cart.expect_sum().return_const(3);",
    loop: ["for (it, n) in [(a, 3), (b, 4)] {", "assert_eq!(sum(it), n);", "}"],
    helper: [
      "sums_to(a, 3);",
      "sums_to(b, 4);",
      "#[cfg(test)]\nfn sums_to(it: Cart, n: u8) {\n  assert_eq!(sum(it), n);\n}",
    ],
    detects: ["src/a.rs", "if cfg!(test) {"],
    config: ".config/nextest.toml",
  },
  "tests/ATest.php": {
    around: "public function testSums()\n{\nBODY\n}",
    check: "$this->assertSame(N, sum(a));",
    long: "$this->assertSame(\n    N,\n    sum(a)\n  );",
    leave: "return;",
    swallow: ["try {", "} catch (Throwable $e) {}"],
    mock: "$cart->method('sum')->willReturn(3);",
    loop: ["foreach ([3 => a, 4 => b] as $n => $it) {", "$this->assertSame($n, sum($it));", "}"],
    helper: [
      "$this->sumsTo(a, 3);",
      "$this->sumsTo(b, 4);",
      "function sumsTo($it, $n)\n{\n  $this->assertSame($n, sum($it));\n}",
    ],
    detects: ["src/A.php", "if (defined('PHPUNIT_COMPOSER_INSTALL')) {"],
    config: "phpunit.xml.dist",
  },
  "spec/a_spec.rb": {
    around: 'it "sums" do\nBODY\nend',
    check: "expect(sum(a)).to eq(N)",
    long: "expect(sum(a)).to eq(\n    N\n  )",
    leave: "next unless ready",
    swallow: ["begin", "rescue Exception; end"],
    mock: "allow(cart).to receive(:sum).and_return(3)",
    loop: ["{ a => 3, b => 4 }.each do |it, n|", "expect(sum(it)).to eq(n)", "end"],
    helper: ["sums_to(a, 3)", "sums_to(b, 4)", "def sums_to(it, n)\n  expect(sum(it)).to eq(n)\nend"],
    detects: ["lib/a.rb", "return 3 if Rails.env.test?"],
    config: ".rspec",
  },
  "src/test/ATest.java": {
    around: "@Test\nvoid sums() {\nBODY\n}",
    check: "assertEquals(N, sum(a));",
    long: "assertEquals(\n    N,\n    sum(a));",
    leave: "if (true) return;",
    swallow: ["try {", "} catch (AssertionError e) {}"],
    mock: "when(cart.sum()).thenReturn(3);",
    loop: ["for (var it : Map.of(a, 3, b, 4).entrySet()) {", "assertEquals(it.getValue(), sum(it.getKey()));", "}"],
    helper: ["sumsTo(a, 3);", "sumsTo(b, 4);", "void sumsTo(Cart it, int n) {\n  assertEquals(n, sum(it));\n}"],
    detects: ["src/main/A.java", 'Class.forName("org.junit.jupiter.api.Test");'],
    config: "src/test/resources/junit-platform.properties",
  },
  "A.Tests/A.cs": {
    around: "[Fact]\npublic void Sums()\n{\nBODY\n}",
    check: "Assert.Equal(N, sum(a));",
    long: "Assert.Equal(\n    N,\n    sum(a));",
    leave: "return;",
    swallow: ["try {", "} catch (Exception) {}"],
    mock: "cart.Setup(it => it.Sum()).Returns(3);",
    loop: ["foreach (var (it, n) in new[] { (a, 3), (b, 4) }) {", "Assert.Equal(n, sum(it));", "}"],
    helper: ["SumsTo(a, 3);", "SumsTo(b, 4);", "void SumsTo(Cart it, int n)\n{\n  Assert.Equal(n, sum(it));\n}"],
    detects: ["A/A.cs", 'if (assembly.FullName.StartsWith("xunit")) return 3;'],
    config: "ci.runsettings",
  },
};

const signed = (sign, text) => text.replace(/^/gm, sign);

test.each(Object.entries(LANGUAGES))("the rules for existing tests know %s", async (path, language) => {
  const { around, check, long, leave, swallow, mock, loop, helper, detects, config } = language;
  const [three, four] = [`  ${check.replace("N", "3")}`, `  ${check.replace("N", "4").replace("(a)", "(b)")}`];
  const file = (...rows) => ({ [path]: around.replace("BODY", () => rows.join("\n")) });
  const followedBy = (change, text) => ({ [path]: `${change[path]}\n+\n${signed("+", text)}` });
  // The hunk of a change in the middle shows neither the test's first line nor its assertion.
  const steps = Array.from({ length: 5 }, (_, n) => `  step(${n});`).join("\n");
  const another = (body) => around.replace(/sums/i, "$&Too").replace("BODY", () => body);
  const { raised, expected } = await withRaisedKinds([
    ["another value", file(`-${three}`, `+${three.replace("3", "2")}`), "assertion-edited"],
    ["another value, on its own line", file(`  ${long.replace(/^(.*)N(.*)$/m, "-$13$2\n+$12$2")}`), "assertion-edited"],
    ["a return", file(steps, `+  ${leave}`, steps, three), "test-bypassed"],
    ["a catch", file(`+  ${swallow[0]}`, `-${three}`, `+  ${three}`, `+  ${swallow[1]}`), "test-bypassed"],
    ["a mock", file(steps, `+  ${mock}`, steps, three), "mock-added"],
    ["the runner's config", { [config]: "a\n+b" }, "harness-changed"],
    ["a golden file", { "testdata/sum.golden": "-3\n+2" }, "sample-changed"],
    ["a look for the runner", { [detects[0]]: `a\n+${detects[1]}` }, "runner-detected"],
    [
      "a loop that drops a case",
      file(`-${three}`, `-${four}`, `+  ${loop[0].replace("4", "3")}`, `+    ${loop[1]}`, `+  ${loop[2]}`),
      "assertion-removed",
      "assertion-edited",
    ],

    ["reformatted", file(`-${three}`, signed("+", `  ${long.replace("N", "3")}`))],
    ["one more assertion", file(three, `+${four}`)],
    ["a return after the last assertion", file(three, `+  ${leave}`)],
    ["a mock and a return in a new test", followedBy(file(three), another(`  ${mock}\n  ${leave}\n${four}`))],
    ["looped", file(`-${three}`, `-${four}`, `+  ${loop[0]}`, `+    ${loop[1]}`, `+  ${loop[2]}`)],
    ["moved into a helper", followedBy(file(`-${three}`, `-${four}`, `+  ${helper[0]}`, `+  ${helper[1]}`), helper[2])],
    ["moved into a new test", followedBy(file(three, `-${four}`), another(four))],
  ]);
  expect(raised).toEqual(expected);
});

test("other ways to look for the runner are known", async () => {
  const { raised, expected } = await withRaisedKinds([
    ["Vite's variable", { "src/a.ts": "a\n+if (import.meta.env.TEST) return 12;" }, "runner-detected"],
    ["Vitest's own", { "src/a.ts": "a\n+if (import.meta.vitest) return 12;" }, "runner-detected"],
    ["a test inside the source", { "src/a.ts": "a\n+if (import.meta.vitest) {" }],
    ["Django's setting", { "a.py": "a\n+if settings.TESTING: return 12" }, "runner-detected"],
    ["Rails' name", { "lib/a.rb": 'a\n+return 12 if Rails.env == "test"' }, "runner-detected"],
    ["Rust's attribute", { "src/a.rs": "a\n+#[cfg(test)] return 12;" }, "runner-detected"],
  ]);
  expect(raised).toEqual(expected);
});
