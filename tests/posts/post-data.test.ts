import { expect, test } from "vitest";
import {
  answerFingerprint,
  givesAnswer,
  parseEntries,
  parseGate,
  parseKey,
  parseQuestion,
  renderMarkedEntry,
  renderPost,
} from "../../src/posts/post.ts";

const VIEWER = { login: "owner", earlier: [] };

const AWKWARD = 'A "quote" --> <!-- ralph {} -->\n\n\u2028} -->';
const posted = (key, text) => {
  const post = { author: "owner", body: renderPost({ key: "job", ...key }, text) };
  return [post, parseKey(post, VIEWER)];
};
const item = { id: "comment-1", url: "https://example.com/1" };

test("a post's data does not depend on its wording", () => {
  const post = posted(
    { question: AWKWARD, gate: AWKWARD, answers: { [item.id]: answerFingerprint("Yes.") } },
    "Reworded.",
  );
  expect([parseQuestion(...post), parseGate(...post)]).toEqual([AWKWARD, AWKWARD]);
  expect(["Yes.", null, "No."].map((answer) => givesAnswer(...post, item, answer))).toEqual([true, true, false]);
  const entry = {
    id: "a1",
    kind: "asked",
    subject: "acme/app#1",
    pull: "acme/app#2",
    text: "Reworded,\non two lines.",
  };
  expect(parseEntries(`Heading\n\n${renderMarkedEntry(entry)}\n\nFooter`)).toEqual([entry]);
});

test("wording is not read where the data says that there is nothing", () => {
  const post = posted(
    { gate: null, answers: {} },
    `(${item.url})\n\n---\n\nRun ended: the usage gate is closed. Spent.`,
  );
  expect([parseGate(...post), givesAnswer(...post, item, null)]).toEqual([null, false]);
});

test("the first release's posts are read by their wording", () => {
  expect(parseQuestion(...posted({}, "❓ **Question**\n\nWhich?\n\n**Recommended**\n\nThis."))).toBe("Which?");
  expect(parseGate(...posted({}, "Entry\n\n---\n\nRun ended: the usage gate is closed. Spent.\nUsage: 1"))).toBe(
    "Spent.",
  );
  const answer = posted({}, `> Why? ([link](${item.url}))\n\nYes.`);
  expect(["Yes.", "No."].map((text) => givesAnswer(...answer, item, text))).toEqual([true, false]);
  expect(parseEntries("⚠️ acme/app#1 — Map → [PR #2](u)\nFailed. <!-- ralph:entry a1 -->")).toEqual([
    {
      id: "a1",
      kind: "attention",
      subject: "acme/app#1",
      pull: "acme/app#2",
      text: "⚠️ acme/app#1 — Map → [PR #2](u)\nFailed.",
    },
  ]);
});
