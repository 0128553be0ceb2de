import fc from "fast-check";
import { expect, test } from "vitest";
import { languageOf } from "../../src/evidence/languages.ts";
import { parseDiff } from "../../src/evidence/parse-diff.ts";
import { parseTests } from "../../src/evidence/parse-tests.ts";

test("a hunk gives back its lines with their numbers, even lines that look like a patch", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("diff --git a/x b/x", "@@ -1 +1 @@", "-- a/x", "++ b/x"));
  const lines = fc.array(fc.tuple(fc.constantFrom(" ", "+", "-"), text), { minLength: 1 });
  fc.assert(
    fc.property(fc.stringMatching(/^[a-z][a-z /]{0,10}\.ts$/), fc.nat(999), lines, (path, start, body) => {
      const patch = [
        `diff --git a/${path} b/${path}`,
        `@@ -${start},9 +${start},9 @@ mod a {`,
        ...body.map((line) => line.join("")),
      ].join("\n");
      const without = (sign) =>
        body
          .filter(([mark]) => mark !== sign)
          .map(([mark, text], index) => ({ text, changed: mark !== " ", number: start + index }));
      expect(parseDiff(patch)).toEqual([
        {
          path,
          oldPath: path,
          created: false,
          isOpaque: false,
          deleted: false,
          hunks: [{ heading: "mod a {", before: without("+"), after: without("-") }],
        },
      ]);
    }),
    { seed: 13, numRuns: 100 },
  );
});

test("every declared test is found once, and none in a comment", () => {
  const declarations = fc.array(fc.tuple(fc.stringMatching(/^x[a-z]{1,8}$/), fc.boolean()));
  fc.assert(
    fc.property(declarations, (tests) => {
      const source = tests.flatMap(([name, isOff]) =>
        [`it("${name}", () => {`, "  expect(1);", "});"].map((line) => (isOff ? `// ${line}` : line)),
      );
      const found = parseTests(
        source.map((text, number) => ({ text, number, changed: true })),
        languageOf("a.test.ts"),
      );
      expect(found.map(({ name }) => name)).toEqual(tests.filter(([, isOff]) => !isOff).map(([name]) => name));
    }),
    { seed: 14, numRuns: 100 },
  );
});
