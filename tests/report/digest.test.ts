import { expect, test } from "vitest";
import { renderDigest } from "../../src/report/digest/render-digest.ts";

const about = { repo: "acme/app", isPrivate: true, title: "Map" };
const event = (kind, number, text, link = null) => ({
  key: `${kind}-${number}`,
  at: 0,
  event: { ...about, kind, number, link, text, notes: [] },
});
const digestOf = (events, holds = []) =>
  renderDigest({
    ...{ night: "2026-03-10", previous: null, events, holds, ending: "done.", usage: null, unconfined: [] },
    review: { questions: [], repos: [], failures: [] },
  });

test("a warning about an issue is followed up by a revision of its pull request, and is held again if it stands", () => {
  const draft = event("attention", 1, "Verification failed.", { label: "PR #2", url: "https://example.com/pull/2" });
  const hold = { ...about, number: 1, url: "https://example.com/1", reason: "needs-attention", detail: "Waits." };
  const unrelated = digestOf([draft, event("revised", 3, "Addressed 1 comment.")], [hold]);
  expect(unrelated).toContain("Verification failed.");
  expect(unrelated).not.toContain("Waits.");

  const revised = digestOf([draft, event("revised", 2, "Answered 1 comment.")], [hold]);
  expect(revised).not.toContain("Verification failed.");
  expect(revised).toContain("Waits.");
});
