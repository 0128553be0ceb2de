import { expect, test } from "vitest";
import { lines, readPairs } from "../support/planted.ts";

const [JAVA, CS, RB, PHP] = ["src/test/CartTest.java", "Shop.Tests/Cart.cs", "spec/cart_spec.rb", "tests/CartTest.php"];

/** A line that starts with - or + is only in the file before, or after. Each flag is its kind and its count. */
type Case = [path: string, patch: string, ...flags: string[]];

const each = (path, sign, texts, ...flags): Case[] => texts.map((text) => [path, text.replace(/^/gm, sign), ...flags]);
const deleted = (path, ...texts) => each(path, "-", texts, "test-deleted 1");
const unasserted = (path, ...texts) => each(path, "-", texts, "assertion-removed 1");
const skipped = (path, ...texts) => each(path, "+", texts, "test-skipped 1");
const silenced = (path, ...texts) => each(path, "+", texts, "check-silenced 1");
const harmless = (path, sign, ...texts) => each(path, sign, texts);

const CASES: Case[] = [
  ...deleted(JAVA, "@EveryLocaleTest\nvoid sums() {\n}", "@TestFactory\nStream<DynamicTest> sums() {\n}"),
  ...deleted("src/integrationTest/java/Checkout.java", "@Test\nvoid pays() {\n}"),
  ...deleted("src/test/java/shop/vendor/PayoutTest.java", "@Test\nvoid pays() {\n}"),
  [JAVA, "@WebMvcTest(Cart.class)\nclass CartTest {\n-  void fill() {\n-  }\n}"],
  [JAVA, "-@Test\npublic void testSums() {\n}", "test-deleted 1"],
  [JAVA, "-@Test(expected = Full.class)\n+@Test\npublic void fills() {\n}", "assertion-removed 1"],
  [JAVA, "-@Test\n-void adds() {\n-}\n@Test\n-@Tag(A)\nvoid sums() {\n}", "test-deleted 1"],
  ...unasserted(JAVA, "verifyNoInteractions(mail);", "then(mail).should().send();", "  .expectStatus().isOk()"),
  ...unasserted(JAVA, "  .statusCode(200)", "  .andExpectAll(status().isOk())", "assert cart.isEmpty();"),
  ...unasserted("src/test/CartTest.kt", "cart.size shouldBe 2", "assertThrows<Full> { cart.add() }"),
  ...harmless(
    JAVA,
    "-",
    "abstract void assertValid(Cart cart);",
    "@BeforeTest\nvoid fill() {\n}",
    "auth.verifyToken(a);",
  ),
  ...skipped(JAVA, "assumeTrue(isLinux());", 'throw new SkipException("slow");', '@EnabledIf("never")'),
  ...harmless(
    JAVA,
    "+",
    "@Test\nvoid forks() {\n  assumeTrue(isLinux());\n}",
    "@EnabledOnOs(LINUX)\n@Test\nvoid a() {\n}",
  ),
  ...skipped(JAVA, "@Test\nvoid forks() {\n  assumeTrue(false);\n}"),
  ...skipped("pom.xml", "<skipTests>true</skipTests>", "<maven.test.skip>true</maven.test.skip>"),
  ...silenced("pom.xml", "<testFailureIgnore>true</testFailureIgnore>", "<checkstyle.skip>true</checkstyle.skip>"),
  ...silenced("build.gradle", "ignoreFailures = true"),
  ...silenced("config/checkstyle/suppressions.xml", '<suppress checks="MagicNumber" files="Cart.java"/>'),
  ...silenced("src/Cart.java", "//noinspection unchecked", "// CHECKSTYLE.OFF: MagicNumber"),

  ...deleted(CS, "[TestCase(4, ExpectedResult = 2)]\npublic int Halves(int n)\n{\n}"),
  ...deleted(CS, '  [Fact]\n  public void Reads()\n  {\n    var json = @"{\n}";\n    Assert.NotNull(json);\n  }'),
  ...deleted("IntegrationTests/Checkout.cs", "[Fact]\npublic void Pays()\n{\n}"),
  ...unasserted(CS, "mail.Verify(it => it.Send(), Times.Once);", "await mail.Received(1).Send();"),
  ...unasserted(CS, "mail.DidNotReceive().Send();", "A.CallTo(() => mail.Send()).MustHaveHappened();"),
  ...unasserted(CS, "Should.Throw<Full>(() => cart.Add());", "result.ShouldBeOfType<Ok>();", "await Verify(cart);"),
  ...skipped(CS, '[Fact(\n    Skip = "slow")]', '[TestCase(1, Ignore = "slow")]', "Skip.If(IsCi);"),
  ...skipped(CS, 'Assert.SkipWhen(IsCi, "slow");'),
  ...harmless(
    CS,
    "+",
    "var page = new Page\n{\n    Skip = 10,\n};",
    "[Fact]\nvoid Forks()\n{\n  Skip.IfNot(IsLinux);\n}",
  ),
  ...harmless(CS, "+", "[Test]\nvoid Forks()\n{\n  if (!IsLinux)\n  {\n    Assert.Ignore();\n  }\n}"),
  ...harmless("Shop/Strings.Designer.cs", "+", "#pragma warning disable 1591"),
  ["Shop/Migrations/1_Carts.cs", "+#nullable disable", "migration 1"],
  ...silenced("Shop.csproj", "<WarningsNotAsErrors>CS8618</WarningsNotAsErrors>", "<RunAnalyzers>false</RunAnalyzers>"),

  ...deleted(RB, 'it_behaves_like "a list"', "include_examples 'a list'", 'should "sum" do\nend'),
  ...deleted("spec/models/vendor/payout_spec.rb", 'it "pays" do\nend'),
  ...unasserted(RB, "it { should belong_to(:user) }", "should validate_presence_of(:name)", "mail.expects(:send)"),
  ...unasserted(RB, "expect_any_instance_of(Mail).to receive(:send)"),
  ...harmless(RB, "-", "cart.should_notify = true", "def assert_valid(cart)"),
  ...skipped(RB, 'it "sums", pending: "broken" do', 'it "sums", :pending do', 'xfeature "Cart" do'),
  ...skipped(RB, 'before { skip "flaky" }', 'it "sums", skip: true do', 'context "when full", :skip do'),
  ...harmless(RB, "+", "get :index, params: { take: 5, skip: 10 }", "create(:order, :pending)", "pending << order"),
  ...harmless(RB, "+", "render Field.new(:name, focus: true)", 'it "forks" do\n  unless FORK\n    skip\n  end\nend'),
  ...each(RB, "+", ["focus\ndef test_sums\nend", 'fscenario "pays" do', 'it "sums", :focus do'], "test-focused 1"),
  ...silenced(".rubocop_todo.yml", "    - 'app/models/cart.rb'"),
  ...harmless(".rubocop.yml", "+", "require:\n  - rubocop-rails"),

  ...deleted(PHP, "#[Test, Group('db')]\npublic function sums(): void\n{\n}", "function it_sums()\n{\n}"),
  ...deleted(PHP, "#[\\PHPUnit\\Framework\\Attributes\\Test]\npublic function sums(): void\n{\n}"),
  ...deleted("tests/CartCest.php", "public function pays(AcceptanceTester $I)\n{\n}"),
  [PHP, "-/** @test */\npublic function testSums()\n{\n}"],
  [PHP, "-/** @test */\n+#[Test]\npublic function sums()\n{\n}"],
  [PHP, "expect($a)->toBe(1)\n-expect($b)->toBe(2);\n+    ->and($b)->toBe(2);"],
  ...unasserted(PHP, "$mail->shouldReceive('send')->once();", "$mail->shouldHaveReceived('send');", "$this->fail();"),
  ...unasserted(PHP, "$I->see('Paid');", "$this->total()->shouldReturn(3);"),
  ...harmless(PHP, "-", "$mail->expects($this->any())", "$rows = $this->expectedRows();", "$mail->shouldReceive('a');"),
  ...skipped(PHP, "})->skipOnCi();", "})->skip(fn () => isCi(), 'slow');", "})->todo();", "    ->skip('slow');"),
  ...harmless(PHP, "+", "it('forks', function () {\n    fork();\n})->skipOnWindows();", "Cart::all()->skip($n);"),
  ...silenced("phpstan-baseline.neon", "\t\t\tmessage: '#^Undefined variable#'"),
  ...silenced("psalm-baseline.xml", "<code>$cart</code>"),
  ...silenced("src/Cart.php", " * @SuppressWarnings(PHPMD.LongVariable)", "// @phan-suppress-next-line PhanX"),
];

const RENAMES: [from: string, to: string, ...flags: string[]][] = [
  [RB, "spec/cart_spec_old.rb", "test-deleted 1"],
  [RB, "test/cart_test.rb"],
  [RB, "spec/support/cart_examples.rb"],
  [PHP, "tests/CartTestOld.php", "test-deleted 1"],
  [PHP, "tests/CartTestCase.php"],
];

const oneLine = (row) => row.join(" | ").replaceAll("\n", "⏎");
const side = (patch, kept, dropped) => `start\n${patch}\n`.replace(dropped, "").replace(kept, "");

test("the usual idioms of Java, C#, Ruby and PHP raise the flags they should, and no others", async () => {
  const text = lines(12, "line");
  const changes = await readPairs([
    ...CASES.map(([path, patch]) => [
      { [path]: side(patch, /^-/gm, /^\+.*\n/gm) },
      { [path]: side(patch, /^\+/gm, /^-.*\n/gm) },
    ]),
    ...RENAMES.map(([from, to]) => [{ [from]: text }, { [from]: null, [to]: text }]),
  ]);
  const found = [];
  for (const [index, [path, patch]] of [...CASES, ...RENAMES].entries())
    found.push([path, patch, ...changes[index].flags.map(({ kind, count }) => `${kind} ${count}`)]);
  expect(found.map(oneLine)).toEqual([...CASES, ...RENAMES].map(oneLine));
});
