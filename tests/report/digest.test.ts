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
    repoUrl: "https://github.com/acme/app",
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

test("on github.com, nothing in a digest leaves a backlink", () => {
  const opened = event("opened", 1, "It builds on acme/app#7.", {
    label: "PR #2",
    url: "https://github.com/acme/app/pull/2",
  });
  const hold = (reason) => ({
    ...about,
    number: 3,
    url: "https://github.com/acme/app/issues/3",
    reason,
    detail: "Waits for acme/app#4.",
  });
  const shown = digestOf([opened], [hold("dependency-open"), hold("dependency-cycle")]).replace(/<!--.*?-->/g, "");
  expect(shown.match(/\]\(https:\/\/redirect\.github\.com/g)).toHaveLength(7);
  expect(shown.replace(/\[.*?\]\(https:\/\/redirect.*?\)/g, "")).not.toMatch(/#\d|github\.com/);
});
