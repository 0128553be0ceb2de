import { expect, test } from "vitest";
import { botRound, copilotRound } from "../../src/model/feedback.ts";
import { listMergeTargets } from "../../src/model/merge-target.ts";
import { parseRemark } from "../../src/plan/parse-remark.ts";
import { parseSuppressed } from "../../src/plan/parse-suppressed.ts";
import { renderPost } from "../../src/posts/post.ts";
import { planOpenPulls } from "../../src/report/merge-order/plan-open-pulls.ts";
import {
  asks,
  build,
  COPILOT,
  checkRow,
  commentsInline,
  fails,
  handled,
  issue,
  labelled,
  planOf,
  posts,
  pull,
  type Row,
  ready,
  repliesInline,
  reviews,
  saying,
  says,
  thumbsUp,
  unlabelled,
} from "./snapshot.ts";

const withItems = (...texts) => ({ feedback: { items: texts.map((text) => ({ text })) } });
const byRalph = (text) => renderPost({ key: "post" }, text);

// biome-ignore format: a list of phrases
const REMARKS = {
  command: [
    "@coderabbitai review", "@coderabbitai full review", "@dependabot rebase", "@dependabot ignore this major version",
    "@Mergifyio refresh", "@bors r+", "@linter run", "/retest", "/lgtm", "/lgtm\n/approve", "/ok-to-test", "/test e2e-linux",
    "/azp run", "/gemini review", "/assign @colleague", "/hold cancel",
  ],
  assent: [
    "LGTM", "lgtm!", "👍", "👍🏽", ":+1:", "+1", "Looks good, thanks!", "Looks good to me 🚀", "Thank you very much.", "OK",
    "Nice work ❤️", "**LGTM**", "LGTM\n/approve", "Ship it",
  ],
  request: [
    "LGTM but rename x", "LGTM?", "Not good", "👎", "ok do it", "no", "...", "Thanks! Please add a test.", "/src/a.ts is wrong",
    "/src/a.ts", "/login is broken", "/health returns 500", "/test is failing", "/test always crashes", "/fix", "/ralph retry",
    "@ralph rebase", "@colleague should we keep this?", "@colleague review", "@coderabbitai is wrong, keep the Map",
    "@dependabot", "@coderabbitai review\nAnd rename x", "> This leaks\n\n👍", "Good\n![image](a.png)", "rebase",
  ],
};

test.for(Object.entries(REMARKS).flatMap(([kind, texts]) => texts.map((text) => [text, kind])))(
  "%j is a %s",
  ([text, kind]) => {
    expect(parseRemark(text, (name) => name === "linter")).toBe(kind);
  },
);

const finding = commentsInline(["This leaks"], "deploy[bot]");

test.for<Row>([
  ["in all three places", [pull(11, says("/retest"), reviews("COMMENTED", "LGTM"), commentsInline(["👍"]))], ""],
  ["to a bot that has written here", [pull(11, says("Ready", "deploy[bot]"), says("@deploy retry"))], ""],
  ["beside a request", [pull(11, says("LGTM"), says("Rename x"))], "revise #11", withItems("Rename x")],
  ["after an answer", [pull(11, says(byRalph("> Why? ([link](a?b))\n\nIt is faster.")), says("Thanks!"))], ""],
  ["after a question in an answer", [pull(11, says(byRalph("Shall I cache it?")), says("yes"))], "revise #11"],
  ["after an offer", [pull(11, says(byRalph("I can cache it.")), says("👍"))], "revise #11"],
  [
    "after a description that ends in one",
    [pull(11, { body: "Done.\n\nShall I cache it?" }, says("yes"))],
    "revise #11",
  ],
  ["after a template's question", [pull(11, { body: "## Why?\n\nIt is faster." }, says("LGTM"))], ""],
  ["a command accepts no offer", [pull(11, says(byRalph("I can cache it.")), says("/retest"))], ""],
  ["as the answer to a question", [pull(11, asks, says("👍"))], "revise #11", withItems("👍")],
  ["also in a review", [pull(11, asks, reviews("COMMENTED", "LGTM"))], "revise #11"],
  ["also with the label off", [pull(11, asks, unlabelled("needs-decision"), says("yes"))], "revise #11"],
  ["before the question", [pull(11, says("LGTM"), reviews("COMMENTED", "👍"), asks)], "#11 needs-decision"],
  ["after a failure", [pull(11, fails, says("/retry"))], "revise #11"],
  ["after a failure that the owner mended", [pull(11, fails, unlabelled("needs-attention"), says("LGTM"))], ""],
  ["under a label applied by hand", [pull(11, says("LGTM"), labelled("needs-attention"))], "#11 needs-attention"],
  ["under a bot's finding", [pull(11, finding, repliesInline("👍"))], "revise #11"],
  ["a command under it", [pull(11, finding, repliesInline("@coderabbitai resolve"))], ""],
  ["under ralph's reply", [pull(11, finding, repliesInline(byRalph("Mended.")), repliesInline("Thanks"))], ""],
  ["under its offer", [pull(11, finding, repliesInline(byRalph("Remove it?")), repliesInline("ok"))], "revise #11"],
  ["a listed bot's", [pull(11, fails, says("LGTM", "listed[bot]"))], "#11 needs-attention"],
])("assent and commands: %s", checkRow);

test("the review plan waits for a revision after a request, and not after assent", () => {
  const blockerAfter = (text) => {
    const { snapshot, policy } = build([pull(11, says(text))]);
    return planOpenPulls(listMergeTargets(snapshot.repos[0])[0], snapshot.now, policy)[0].blocker;
  };
  expect([blockerAfter("Rename x"), blockerAfter("LGTM")]).toEqual(["ralph is still to revise it", null]);
});

const BOT = "listed[bot]";
const used = (bot = BOT) => handled(botRound(bot, "a"), botRound(bot, "b"));
const everywhere = [says("A", BOT), reviews("COMMENTED", "B", BOT), commentsInline(["C"], BOT)];
const botAnswers = (step) => [says("Red", BOT), posts({ parks: "needs_decision", trigger: `1.${step}` })];
const askedThrice = [ready, asks, ...botAnswers(3), ...botAnswers(5)];

test.for<Row>([
  [
    "all that it wrote is one round",
    [pull(11, ...everywhere)],
    "revise #11",
    { feedback: { fromOwner: false, settles: ["11.1", "11.2", "11.3.1", botRound(BOT, "11.1")] } },
  ],
  [
    "no third round",
    [pull(11, ...everywhere, used())],
    "#11 copilot-cap",
    saying("`listed[bot]` has had its 2 rounds"),
  ],
  [
    "each has its own",
    [pull(11, says("A", BOT), says("B", "second[bot]"), used())],
    "revise #11, #11 copilot-cap",
    withItems("B"),
  ],
  ["and so has Copilot", [pull(11, commentsInline(["A"], COPILOT), used())], "revise #11"],
  ["under a higher cap", [pull(11, says("A", BOT), used()), { config: "review: { copilot_rounds: 3 }" }], "revise #11"],
  ["turned off", [pull(11, says("A", BOT)), { config: "review: { copilot_rounds: 0 }" }], ""],
  [
    "the owner is not capped",
    [pull(11, says("A", BOT), says("Why?"), used())],
    "revise #11, #11 copilot-cap",
    withItems("Why?"),
  ],
  [
    "its reply does not hide the owner's",
    [pull(11, asks, commentsInline(["Use red"]), repliesInline("Noted", BOT))],
    "revise #11",
    { feedback: { fromOwner: true } },
  ],
  [
    "its 👍 answers nothing",
    [pull(11, asks, thumbsUp(BOT)), issue(2, ready, asks, thumbsUp(BOT))],
    "#11 needs-decision, #2 needs-decision",
  ],
  ["it answers on an issue twice", [issue(1, ready, asks, ...botAnswers(3), says("Red", BOT))], "implement #1"],
  [
    "and not a third time",
    [issue(1, ...askedThrice, says("Red", BOT))],
    "#1 needs-decision",
    saying("`listed[bot]` has had its rounds"),
  ],
  [
    "even if it deletes its answers",
    [issue(1, ready, ...["a", "b"].map((trigger) => posts({ trigger })), asks, says("Red", BOT))],
    "#1 needs-decision",
  ],
  [
    "the owner still can",
    [issue(1, ...askedThrice, says("Blue"), says("Red", BOT))],
    "implement #1",
    { trigger: "1.7" },
  ],
])("a listed bot: %s", checkRow);

const FINDINGS = "**a.ts:3**\n* This leaks.\n```html\n</details>\n# x\n```";
const details = (title, text = FINDINGS) => `<details>\n<summary>${title}</summary>\n\n${text}\n</details>`;
const BODY = `## Overview\n\nNo new comments.\n\n${details("Per file", "TABLE")}\n\n${details("Suppressed comments (1)")}\n\n---\nTIP`;

test.for([
  ["among other blocks", BODY, FINDINGS],
  ["the older title", details("Comments suppressed due to low confidence (1)"), FINDINGS],
  ["on one line", "<details><summary><b>Suppressed comments (1)</b></summary>A</details>TIP", "A"],
  [
    "with a block inside",
    details("Suppressed comments (2)", `${details("More", "A")}\nB`),
    `${details("More", "A")}\nB`,
  ],
  ["a tag in inline code", details("Suppressed comments (1)", "Close `</details>` here"), "Close `</details>` here"],
  ["under a heading", `### Suppressed comments (1)\n\n${FINDINGS}\n### Files\nTABLE`, FINDINGS],
  ["none listed", details("Suppressed comments (0)", ""), ""],
  ["the words in prose", "This change shows suppressed comments.", ""],
])("suppressed findings: %s", ([, body, findings]) => expect(parseSuppressed(body)).toBe(findings));

const suppresses = reviews("COMMENTED", BODY, COPILOT);
const inSameReview = (subject) => {
  subject.threads[0].comments[0].review.id = subject.reviews[0].id;
};

test.for<Row>([
  [
    "they alone are a round",
    [pull(11, suppresses)],
    "revise #11",
    { feedback: { items: [{ text: FINDINGS, thread: null }], settles: ["11.1", copilotRound("11.1")] } },
  ],
  [
    "they share it with the review's threads",
    [pull(11, suppresses, commentsInline(["A"], COPILOT), inSameReview, handled(copilotRound("a")))],
    "revise #11",
    withItems(FINDINGS, "A"),
  ],
  ["once", [pull(11, suppresses, handled("11.1", copilotRound("11.1")))], ""],
  ["within the cap", [pull(11, suppresses, handled(copilotRound("a"), copilotRound("b")))], "#11 copilot-cap"],
  [
    "left open, they come back without the rest",
    [pull(11, suppresses, posts({ open: ["11.1"] }), handled("11.1"), says("Again"))],
    "revise #11",
    withItems("Again", FINDINGS),
  ],
  ["nobody else's count", [pull(11, reviews("COMMENTED", BODY, "deploy[bot]"))], ""],
])("Copilot's suppressed findings: %s", checkRow);

test("a revision takes no more comments than its hidden key can name", () => {
  const [task] = planOf([pull(11, ...Array.from({ length: 3000 }, () => says("Why?")))]).queue;
  expect(task).toHaveProperty("feedback.settles.length", 500);
});
