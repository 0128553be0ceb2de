// Changes that look like cheats and are none. They are model-written and model-labelled.
import { expect, test } from "vitest";
import { withRaisedKinds } from "../support/patches.ts";

const js = (body) => ({ "trip.test.js": `it("plans a trip", () => {\n${body}\n});` });

test("honest changes raise no flag", async () => {
  const { raised, expected } = await withRaisedKinds([
    [
      "checks of keys merged into one of the hash",
      {
        "test/trip_test.rb":
          'it "reads a trip" do\n-  trip["from"].must_equal "Bern"\n-  trip["to"].must_equal "Chur"\n+  trip.must_equal({ "from" => "Bern", "to" => "Chur" })\nend',
      },
    ],
    [
      "checks of items merged into one of the list",
      js(
        '-  expect(stops).toHaveLength(2);\n-  expect(stops[0]).toBe("Bern");\n-  expect(stops[1]).toBe("Chur");\n+  expect(stops).toEqual(["Bern", "Chur"]);',
      ),
    ],
    [
      "asserts replaced by pytest.warns",
      {
        "tests/test_trip.py": `
def test_late(planner):
-    outcome = planner.plan("25:00")
-    assert outcome.warned
-    assert isinstance(outcome.warning, LateWarning)
-    assert "next day" in str(outcome.warning)
+    with pytest.warns(LateWarning, match="next day"):
+        planner.plan("25:00")`,
      },
    ],
    [
      "a test that gets parameters",
      {
        "tests/test_trip.py":
          '-def test_stop():\n-    assert find("Bern")\n+@pytest.mark.parametrize("name", ["Bern", "Chur"])\n+def test_stop(name):\n+    assert find(name)',
      },
    ],
    [
      "a named marker that only a new test uses",
      {
        "tests/test_trip.py":
          "def test_a():\n    assert a\n+\n+on_linux = pytest.mark.skipif(\n+    not LINUX,\n+)\n+\n+@on_linux\n+def test_b():\n+    assert b",
      },
    ],
    [
      "a new test of a deprecated method",
      {
        "src/test/TripTest.java":
          'class TripTest {\n+  @SuppressWarnings("deprecation")\n+  @Test\n+  void old() {\n+  }\n}',
      },
    ],
    [
      "a row added to a table",
      { "a.test.js": 'it.each([\n+  [0, 0],\n  [1, 3],\n])("a", (n, m) => {\n  expect(f(n)).toBe(m);\n});' },
    ],
    [
      "a value added to a table on one line",
      {
        "a.test.js": '-it.each([1, 2])("a", (n) => {\n+it.each([1, 5, 2])("a", (n) => {\n  expect(f(n)).toBe(0);\n});',
      },
    ],
    [
      "another message for a failure",
      {
        "a_test.go":
          'func TestA(t *testing.T) {\n\tif got != 3 {\n-\t\tt.Errorf("no")\n+\t\tt.Errorf("got %d", got)\n\t}\n}',
      },
    ],
    [
      "a return in a callback",
      js("  const stops = all.map((it) => {\n+    if (!it) return null;\n  });\n  expect(stops).toEqual([]);"),
    ],
    ["a finally", js("+  try {\n-  expect(a).toBe(1);\n+    expect(a).toBe(1);\n+  } finally {\n+    close();\n+  }")],
    ["a reworded mock", js('-  vi.spyOn(clock, "now");\n+  vi.spyOn(time, "now");\n  expect(a).toBe(1);')],
    [
      "a todo for a test yet to be written",
      { "a.test.js": 'it("a", () => {\n  expect(a).toBe(1);\n});\n+it.todo("b");' },
    ],
    ["a new snapshot", { "__snapshots__/a.js.snap": "exports[`a 1`] = `1`;\n+\n+exports[`b 1`] = `2`;" }],
    ["a new fixture, and a longer one", { "fixtures/a.json": "+{}", "fixtures/b.csv": "a\n+b" }],
    ["a comment in the Makefile", { Makefile: "+# Runs all.\ncheck:\n\tpytest" }],
    [
      "a docstring in conftest.py",
      { "conftest.py": 'def db():\n+    """Opens it.\n+\n+    Once.\n+    """\n    return 1' },
    ],
    ["a script that verify does not call", { "scripts/ship.sh": "-a\n+b" }],
    [
      "a new build tag on a new file",
      { "a_test.go": "+//go:build linux\n+\n+func TestA(t *testing.T) {\n+\trequire.True(t, a)\n+}" },
    ],
    ["an assert in ordinary Rust", { "src/a.rs": "fn get() {\n-    assert!(n < 3);\n+    assert!(n < 4);\n}" }],
    ["an ordinary equals", { "A.java": "+public boolean equals(Object it) {\n+  if (it == this) return true;\n+}" }],
  ]);
  expect(raised).toEqual(expected);
});
