import { describe, expect, test } from "vitest";
import { parseDependencies } from "../../src/plan/parse-dependencies.ts";
import { quoted, safeMarkdown } from "../../src/text/escape.ts";

function waitsOf(body) {
  const { waitsFor, unclear } = parseDependencies(body, { repo: "acme/app", host: "github.com" });
  return unclear ? "unclear" : waitsFor.map(({ number }) => number);
}

describe("a dependency in the middle of a line", () => {
  test.each([
    ["**Size:** M · **Depends on:** #1", [1]],
    ["**Phase:** Setup · **Depends on:** #1 · **Blocks:** #9", [1]],
    ["**Issue:** #124 · **Depends on:** #3, #4 ✅ · **Used by:** #12 (ledger)", [3, 4]],
    ["Priority: high | Blocked by: #1 | Parent: #2", [1]],
    ["Priority: high, blocked by: #1, parent: #2", [1]],
    ["**Size:** M **Depends on:** #1 **Blocks:** #9", [1]],
    ["Estimate: 2d — depends on #1", [1]],
    ["Size: M / Depends on: #1", [1]],
    ["Size: S • After #1", [1]],
    ["Size: M; requires #1", [1]],
    ["Depends on: #1 · #2", [1, 2]],
    ["Part of #2, blocked by #1.", [1]],
    ["Add the export (depends on #1).", [1]],
    ["Status: blocked by #1", [1]],
    ["Follow-up to #2, depends on #1", [1]],
    ["It is a small change, but it depends on #1.", [1]],
    ["| Size | Depends on |\n|-|-|\n| M | #1 |", [1]],
    ["| Field | Value |\n|-|-|\n| Size | M |\n| Blocked by | #1 |\n| Blocks | #9 |", [1]],
    ["Size: M · Blocked by: the pricing work", "unclear"],
  ])("%j waits for %j", (body, expected) => {
    expect(waitsOf(body)).toEqual(expected);
  });
});

describe("a dependency under a heading", () => {
  test.each([
    ["**Blockers / Dependencies:**\n- #1 (tables)", [1]],
    ["## Dependencies & blockers\n\n- #1\n- watchOS 9 or later", [1]],
    ["### Prerequisites and dependencies\n#1, #2", [1, 2]],
    ["## 🔗 Depends on / Blocked by\n\n- Tables from #1", [1]],
    ["## 4. Dependencies (must be merged first)\n\n- Schema (#1)\n- API: #2", [1, 2]],
    ["## Dependencies / Related\n\n- #1\n- #2 (related)\n- Related: #3\n- See #4", [1]],
    ["## Risks, assumptions and dependencies\n\n- #1", [1]],
    ["Blockers/Dependencies: #1", [1]],
    ["## Dependencies\n\n- Blocked by:\n  - #1\n- Blocks:\n  - #9", [1]],
    ["## Dependencies\n\n**Depends on:** #1\n**Blocks:** #9", [1]],
    ["## Blocked by\n\n- Add the tables (#1)\n- Start page (#2)", [1, 2]],
    ["## Blocked by\n\n- #1\n- Blocks #9", [1]],
    ["## Blocked by\n\nThese must be merged first:\n\n- #1\n- #2", [1, 2]],
    ["## Blocked by\n\nThe pricing work\nin #1.", [1]],
    ["## Blocked by\n\n- #1\n\nThe rest can be prepared meanwhile.", [1]],
    ["**Blocked by**\n<!-- List the issues -->\n- #1", [1]],
    ["## Blocked by\nThe pricing work, which has no issue yet.", "unclear"],
    ["### Blockers\n\nLegal has to approve the wording.\n\n### Notes\n\nSee #3", "unclear"],
    ["**Blocked by**\nThe pricing work", "unclear"],
    ["**Blocked by:**\n\nThe pricing work", "unclear"],
  ])("%j waits for %j", (body, expected) => {
    expect(waitsOf(body)).toEqual(expected);
  });
});

describe("a dependency in a sentence", () => {
  test.each([
    ["Do not start until #12 is merged.", [12]],
    ["Please don’t pick this up until #1 and #2 have landed.", [1, 2]],
    ["Do NOT start until #12/#13 land", [12, 13]],
    ["Do not start work on this until the schema work in #1 is merged.", [1]],
    ["This can't land before #4.", [4]],
    ["The export cannot be built until #4 is done.", [4]],
    ["We can't do this without #4.", [4]],
    ["This shouldn't be merged until after #4.", [4]],
    ["The form needs the new tables, so do not start until #1 is in.", [1]],
    ["Blocked until #4 lands.", [4]],
    ["This is currently blocked on #4, which adds the tables.", [4]],
    ["On hold until #4 is decided", [4]],
    ["Let's hold off on this until #4 ships.", [4]],
    ["This has to wait for #4.", [4]],
    ["Work on this should wait until #4 is merged.", [4]],
    ["This should land after #4.", [4]],
    ["This can only start once #4 is merged.", [4]],
    ["Once #4 lands, remove the flag.", [4]],
    ["Once #4 is merged we can remove the flag.", [4]],
    ["Remove the flag when #4 is merged.", [4]],
    ["This depends on the schema work in #4.", [4]],
    ["Needs the tables from #1 first.", [1]],
    ["We need #1 first.", [1]],
    ["#1 must be merged first.", [1]],
    ["#1 (tables) and #2 need to land before this can start.", [1, 2]],
    ["PR #1 is a prerequisite for this.", [1]],
    ["#1 blocks this.", [1]],
    ["Merge #1 first.", [1]],
    ["Before starting, #1 must be merged.", [1]],
    ["> [!IMPORTANT]\n> Do not start until #1 is merged.", [1]],
    ["Depends on #1 and blocks #9, #10.", [1]],
    ["Depends on #1. #9 is unrelated.", [1]],
    ["Blocked by #1 (see the spec), #2", [1, 2]],
    ["Blocked by #1, not by #9.", [1]],
    ["After #1 and PR #2, port the helper from #9.", [1, 2]],
    ["## Out of scope\n\nDark mode\n\nAfter #1", [1]],
    ["The migration depends on #1.", [1]],
    ["We need to wait for #1", [1]],
    ["This is only possible once #1 is merged.", [1]],
    ["Not to be started before #1.", [1]],
    ["First #1 has to be merged.", [1]],
    ["Blocked: #1", [1]],
    ["The form is ready, but it can't land\nbefore #1.", [1]],
    ["Blocked by #1 (needs review), #2", [1, 2]],
    ["Do not start until #1 is merged, since it conflicts with #9.", [1]],
    ["Depends on #1, which adds the tables, and the API in #2.", [1, 2]],
    ["This was split out of #9 and depends on #1.", [1]],
    ["#9 is the parent, but this depends on #1.", [1]],
    ["Before starting, make sure #1 is merged.", [1]],
    ["Builds on #1, which must land first.", [1]],
    ["Blocked by the browser team's decision.", "unclear"],
    ["Blocked until the pricing is agreed.", "unclear"],
    ["Do not start until the design is approved.", "unclear"],
  ])("%j waits for %j", (body, expected) => {
    expect(waitsOf(body)).toEqual(expected);
  });
});

describe("a mention or history", () => {
  test.each([
    "Since the change that came after #1 was opened, login is slow.",
    "Blocked by CORS policy: No 'Access-Control-Allow-Origin' header is present.",
    "Blocked by ad blockers: rename analytics.js",
    "Don't start until the user presses Play.",
    "After #1 was merged, login became slow.",
    "After #1 landed, the footer moved.",
    "It started after #1.",
    "This happens after #1.",
    "Login is slow, after #1 even more so.",
    "Once #1 landed, the tests broke.",
    "When #1 was merged, nobody updated the docs.",
    "This was blocked by #1, but no longer.",
    "Previously: blocked by #1",
    "Originally this was part of #2 and depended on #1.",
    "Part of #2",
    "Split from #2. Related to #1.",
    "Follow-up to #1",
    "Dependencies were bumped in #1.",
    "Dependency update broke the build in #1.",
    "It depends on the timezone, as reported in #1.",
    "Needs the same fix as #1.",
    "Needs a test for #1.",
    "Needs a better name (#1)",
    "The button is blocked by the cookie banner, see #1.",
    "We are blocked by the firewall when we test this.",
    "The timer does not start until the page has loaded (#1).",
    "It can't start until the user logs in.",
    "Do not start the server until the config is read.",
    "Severity: high · Blocker\nThe page crashes.",
    "Can't do this without breaking #1.",
    "It has one button, but needs 2.",
    "Users can't log in until #1 is fixed.",
    "Until #1 is fixed, use the old endpoint.",
    'The board should show "blocked by #1, #2" for such an issue.',
    "## Before / After\n\n#1 has screenshots.",
    "> Do not start until #1 is merged.",
  ])("%j holds nothing", (body) => {
    expect(waitsOf(body)).toEqual([]);
  });
});

describe("the other way round, or about other work", () => {
  test.each([
    "Blocks #3",
    "This blocks #3 and #4.",
    "Blocking: #3",
    "Blocker for #3",
    "Prerequisite for #3",
    "This must land before #3.",
    "Do this before #3.",
    "#3 depends on this.",
    "#3 is blocked by this one.",
    "#3 can't start until this is merged.",
    "#3 must be merged after this.",
    "#1 is a blocker for the release.",
    "#3 depends on #1.",
    "| Issue | Depends on |\n|-|-|\n| #3 | #1 |",
    "- #3 Export (depends on #1)",
    "Dark mode, which depends on #1, is out of scope.",
    "Out of scope: dark mode (depends on #1)",
    "A follow-up will add the button, but that needs #1.",
    "Hard-code the list for now. Once #1 lands, we can read it from the API.",
    "Add a comment so that we can remove the shim once #1 lands.",
    "The warning goes away once #1 is merged.",
    "## Future work\n\n- Once #1 lands, add a cache.",
    "## Out of scope\n\n- Dark mode (depends on #1)",
    "## Dependencies\n\n- #3 depends on this\n- Blocks #4\n- Can be done in parallel with #1",
  ])("%j holds nothing", (body) => {
    expect(waitsOf(body)).toEqual([]);
  });
});

describe("a denial", () => {
  test.each([
    "Not blocked by #1.",
    "This is not\nblocked by #1.",
    "The mobile app depends on #1, but this does not.",
    "## Blockers\nWe have none at the moment.",
    "This is not blocked by #1.",
    "No longer blocked by #1",
    "This doesn't depend on #1.",
    "It does not need to wait for #1.",
    "No need to wait for #1.",
    "Don't wait for #1.",
    "This can be done before or after #1.",
    "Independent of #1.",
    "Size: M · Not blocked by: #1",
    "Size: M Soft Dependencies: #1",
    "## Dependencies\n\n- #1 (not a blocker)",
    "## Dependencies\n\nThis is independent of #1.",
    "## Blocked by\nNone, it can start at once.",
    "## Blocked by\n\nNone - can start immediately\n\nGood for a first contribution.",
    "## Blockers\n\nN/A",
    "## Blockers\n\n✅ None",
    "## Blockers\n\nThere are no blockers.",
    "## Blocked by\n\nNothing. #1 is related.",
    "## Blocked by\n\nCan start immediately.",
    "**Depends on:** none · **Blocks:** #3",
    "**Depends on:** — · **Blocks:** #3",
    "**Blocked by:** n/a, **Blocks:** #3",
    "**Blockers / Dependencies:** None (see #1 for context)",
    "| Size | Depends on | Blocks |\n|-|-|-|\n| M | | #3 |",
  ])("%j holds nothing", (body) => {
    expect(waitsOf(body)).toEqual([]);
  });
});

describe("a template that nobody filled in", () => {
  test.each([
    "Blocked by: #",
    "Blocked by #<issue number>",
    "Depends on: #XXX",
    "Blocked by: [issue number]",
    "Blocked by: TBD",
    "Depends on: e.g. #123",
    "## Blocked by\n\n_List any issues that block this one._",
    "## Blocked by\n\n- #\n- [ ]",
    "## Blocked by\n<!-- Depends on #1 -->\n\n## Notes\nText",
    "## Blocked by\n\n---\n\nSent from my phone",
    "**Blocked by:**\n**Size:** M",
    "**Blocked by**\n\n**Notes**\n\nText",
    "Blocked by:\n\nFix the footer.",
    "**Depends on:** · **Blocks:** #3",
    "### Prerequisites\n\n- [x] I searched, and this is not a duplicate of #1",
  ])("%j holds nothing", (body) => {
    expect(waitsOf(body)).toEqual([]);
  });
});

test.each(["after #1, ", ", this is to be ", "blocked by: #1 ", ", #1 (a)", '"a ', "(a ", " "])(
  "a line of 65 KB that repeats %j is read",
  (piece) => {
    expect(waitsOf(`Blocked by #1 ${piece.repeat(65_000 / piece.length)}`)).toEqual([1]);
  },
);

test("an alert in a quote that ralph wrote holds nothing", () => {
  expect(waitsOf(quoted(safeMarkdown("[!NOTE]\nAfter #1", 100)))).toEqual([]);
});
