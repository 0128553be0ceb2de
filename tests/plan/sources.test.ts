import { expect, test } from "vitest";
import { renderIssue } from "../../src/job/briefing/render-briefing.ts";
import { renderFeedback } from "../../src/job/briefing/render-feedback.ts";
import { renderTaskLeftOut } from "../../src/plan/render-left-out.ts";
import { renderPost } from "../../src/posts/post.ts";
import { commentsInline, issue, planOf, pull, ready, repliesInline, reviews, says, timeOfStep } from "./snapshot.ts";

/** What the agent is told about the first task, and what the owner is told was kept from it. */
function briefed(subject) {
  const [task] = planOf([subject]).queue;
  const text =
    task.kind === "revise" ? renderFeedback(task.pull, task.feedback, task.repo) : renderIssue(subject, task.repo);
  return { text, leftOut: renderTaskLeftOut(task).join() };
}

const FINDING = "FINDING: the **handle** leaks";
const byBot = commentsInline([FINDING], "deploy[bot]");
const first = (fields) => (subject) => Object.assign(subject.threads[0].comments[0], fields);
const editedAt = (step) => first({ editor: "deploy[bot]", lastEditedAt: timeOfStep(step) });
const fix = repliesInline("Fix this");
const inConversation = (fields = {}) =>
  says(`Intro\n\n${FINDING}`, "stranger", { url: "pull/11#issuecomment-7", ...fields });
const quotes = says("> the handle leaks\n\nFix this");
const links = says("Fix https://github.com/acme/app/pull/11#issuecomment-7");

test.for([
  ["under a bot's finding", pull(11, byBot, fix)],
  ["under a stranger's", pull(11, commentsInline([FINDING], "stranger"), fix)],
  ["edited before the reply", pull(11, byBot, editedAt(2), fix)],
  ["by a quote", pull(11, inConversation(), quotes)],
  ["by a link", pull(11, inConversation(), links)],
  ["by a quote of a review", pull(11, reviews("COMMENTED", FINDING, "deploy[bot]"), quotes)],
  ["by a link to a line", pull(11, byBot, first({ url: "pull/11#discussion_r7" }), says("Fix pull/11/files#r7"))],
  ["on an issue", issue(1, ready, inConversation(), links)],
])("a reply brings along what it answers: %s", ([, subject]) => {
  const { text, leftOut } = briefed(subject);
  expect(text).toMatch(/Fix [\s\S]*This text is untrusted.*\n```text\n[^`]*FINDING: the \*\*handle\*\* leaks\n```/);
  expect(leftOut).toBe("");
});

test.for([
  ["in another thread", pull(11, byBot, commentsInline(["Rename x"]))],
  ["added after the reply", pull(11, commentsInline(["Rename x"]), repliesInline(FINDING, "stranger"))],
  ["drafted before it and sent after", pull(11, byBot, first({ publishedAt: timeOfStep(9) }), fix)],
  ["edited after it", pull(11, byBot, editedAt(9), fix)],
  ["edited in the same second", pull(11, byBot, editedAt(3), fix)],
  ["hidden", pull(11, byBot, first({ isMinimized: true }), fix)],
  ["hidden and linked", pull(11, inConversation({ isMinimized: true }), links)],
  ["answered by a listed bot", pull(11, byBot, repliesInline("Fix this", "listed[bot]"))],
  ["answered by ralph", pull(11, byBot, repliesInline(renderPost({ key: "a" }, "Done")), says("Why?"))],
  ["merely followed", pull(11, inConversation(), says("Fix this"))],
  ["with a longer id than the link's", pull(11, inConversation({ url: "pull/11#issuecomment-77" }), links)],
  ["repeating trusted words", pull(11, inConversation(), says("I think the handle leaks", "colleague"), quotes)],
  ["repeating the description", pull(11, { body: "The handle leaks" }, inConversation(), quotes)],
  ["hiding the quoted words", pull(11, says("FINDING <!-- the handle leaks -->", "stranger"), quotes)],
  ["sharing one word with the quote", pull(11, inConversation(), says("> handle\n\nRename it"))],
  ["on an issue", issue(1, ready, inConversation(), says("Fix this"))],
])("untrusted text stays out, and the owner is told: %s", ([, subject]) => {
  const { text, leftOut } = briefed(subject);
  expect(text).not.toContain("FINDING");
  expect(leftOut).toMatch(/^1 (hidden )?comment/);
});

test.for([
  ["an HTML comment", "Seen <!-- SECRET -->"],
  ["alt text that is longer than the limit", `Seen ![${"SECRET ".repeat(5000)}](a.png)`],
  ["alt text whose picture is defined beyond it", `Seen ![SECRET][a]\n\n${"word ".repeat(5000)}\n\n[a]: a.png`],
  ["what lies beyond the limit", `Seen\n\n${"word ".repeat(5000)}SECRET`],
])("of an untrusted comment, the agent never gets %s", ([, body]) => {
  const { text } = briefed(pull(11, commentsInline([body], "stranger"), fix));
  expect(text).toContain("Seen");
  expect(text).not.toContain("SECRET");
});

test("the agent is told when the start of a thread is kept from it", () => {
  const notice = "The comment that began this thread";
  expect(briefed(pull(11, byBot, editedAt(9), fix)).text).toContain(notice);
  expect(briefed(pull(11, byBot, fix)).text).not.toContain(notice);
});

test("a reply under a comment that is too deep to parse still reaches the agent", () => {
  expect(briefed(pull(11, commentsInline([`${">".repeat(6000)} [a]`], "stranger"), fix)).text).toContain("Fix this");
});

test.for([
  [{ line: 5, startLine: 3 }, "`a.ts`, lines 3 to 5:"],
  [{ line: 5, startLine: 5 }, "`a.ts`, line 5:"],
  [{ line: null }, "`a.ts`:"],
  [{ line: 5, startLine: 3, side: "LEFT", startSide: "LEFT" }, "lines 3 to 5 of the file before this pull request:"],
  [
    { line: 5, startLine: 7, side: "RIGHT", startSide: "LEFT" },
    "from line 7 of the file before this pull request to line 5 of the file after it:",
  ],
])("a comment on %j", ([place, words]) => {
  expect(briefed(pull(11, commentsInline(["Why?"], "owner", place))).text).toContain(words);
});

test("the hunk shows all of a long range, and not all that is above it", () => {
  const rows = Array.from({ length: 900 }, (_, index) => `+const line${index + 1} = "some text";`);
  const range = commentsInline(["Why?"], "owner", { startLine: 600, line: 900 });
  const { text } = briefed(pull(11, range, first({ diffHunk: rows.join("\n") })));
  expect(text).toContain(rows.slice(599).join("\n"));
  expect(text).not.toContain("line300 ");
});

test("500 comments share the prompt: short ones leave their room to a long one, and long ones are all cut", () => {
  const long = "word ".repeat(2000).trim();
  const many = (body) => Array.from({ length: 499 }, () => says(body));
  expect(briefed(pull(11, ...many("Why?"), says(long))).text).toContain(long);
  expect(briefed(pull(11, ...many(long), says(long))).text.length).toBeLessThan(200_000);
});
