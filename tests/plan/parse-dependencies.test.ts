import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDependencies } from "../../src/plan/parse-dependencies.ts";
import { parseMentions } from "../../src/plan/parse-references.ts";
import cases from "./dependency-cases.json" with { type: "json" };

const origin = { repo: "acme/app", host: "github.com" };
const short = ({ repo, number }) => `${repo === origin.repo ? "" : repo}#${number}`;
function waitsOf(body) {
  const { waitsFor, unclear } = parseDependencies(body, origin);
  return unclear ? "unclear" : waitsFor.map(short);
}

test.each(cases)("$body", ({ body, waits_for }) => {
  expect(waitsOf(body)).toEqual(waits_for);
});

test.each([
  ["AFTER #12", ["#12"]],
  ["\ufeffAfter\u00a0#12", ["#12"]],
  ["1. After #12", ["#12"]],
  ["- [ ] Depends on #4", ["#4"]],
  ["⛔ Blocked by #4", ["#4"]],
  ["(after #12)", ["#12"]],
  ["After PR #12 is merged", ["#12"]],
  ["After GH-12", ["#12"]],
  ["Add the export. After #12.", ["#12"]],
  ["This depends on #4", ["#4"]],
  ["Depends on the schema work in #4", ["#4"]],
  ["After #12; see #3 for background", ["#12"]],
  ["After #12 #12", ["#12"]],
  ["After https://github.com/acme/site/issues/3#issuecomment-1", ["acme/site#3"]],
  ["### Depends on\n\n#4, #5\n\n### Details\n\n#6", ["#4", "#5"]],
  ["### Blocked by\n\n_No response_", []],
  ["Blocked by:\n- #4\n- #5\n\nSee also\n- #6", ["#4", "#5"]],
  ["Depends on:\n#4\n#5", ["#4", "#5"]],
  ["| Depends on | #4 |\n|---|---|", ["#4"]],
  ["~~After #12~~", []],
  ["> After #12", []],
  ["Requires Node 20", []],
  ["Needs a better name", []],
  ["After the upgrade in #4 it crashes", []],
  ["Afterwards #4 can start", []],
  ["## Dependencies\n\n- react 19", []],
  ["After https://example.com/acme/site/issues/3", []],
  ["After merging #12", ["#12"]],
  ["After we merge PR #12", ["#12"]],
  ["Wait until #12 is merged", ["#12"]],
  ["Do not start until #12 is merged", ["#12"]],
  ["Please do this after #12.", ["#12"]],
  ["This should be done after #12", ["#12"]],
  ["Note: depends on #4", ["#4"]],
  ["It broke after #12", []],
  ["After closing the window it crashes, see #4", []],
  ["After acme/site #3", "unclear"],
  ["After #12-#14", "unclear"],
  ["After 12", "unclear"],
  ["After site#3", "unclear"],
  ["After #12, 13", "unclear"],
  ["## Blocked by\n\n- the billing project", "unclear"],
])("%j", (body, expected) => {
  expect(waitsOf(body)).toEqual(expected);
});

test("mentions are found in prose and links, and not in code", () => {
  const body = "Like #3 and https://github.com/acme/site/pull/8, but not `#4` or the colour &#35;5x.";
  expect(parseMentions(body, origin).map(short)).toEqual(["#3", "acme/site#8"]);
});

test("an After line holds whatever paragraphs stand around it, and never from inside a fence", () => {
  const words = fc.stringMatching(/^[a-z ,.*_]{0,40}$/);
  fc.assert(
    fc.property(
      words,
      words,
      fc.integer({ min: 1, max: 99_999 }),
      fc.constantFrom("\n", "\r\n"),
      (before, after, number, eol) => {
        const join = (...lines) => lines.join(eol + eol);
        expect(parseDependencies(join(before, `After #${number}`, after), origin).waitsFor.map(short)).toEqual([
          `#${number}`,
        ]);
        expect(waitsOf(join("```", `After #${number}`, "```"))).toEqual([]);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test("no text makes the parser throw", () => {
  const piece = fc.oneof(
    fc.constantFrom("After ", "Blocked by", "#", "1", "\n", "- ", "[", "](", "<!--", "`", "|", ":"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) =>
      parseDependencies(pieces.join(""), origin).waitsFor.every(({ number }) => Number.isInteger(number)),
    ),
    { seed: 2, numRuns: 300 },
  );
});
