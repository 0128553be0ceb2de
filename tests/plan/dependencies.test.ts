import { test } from "vitest";
import { asks, checkRow, issue, NOW, type Row, ready, reference, saying, says, target } from "./snapshot.ts";

const waiting = (body = "After #2") => issue(1, ready, { body });
const duplicate = (number, original) => target(number, "duplicate", { duplicateOf: reference(original) });
const mergedPull = (author) => ({
  pulls: [{ number: 9, state: "MERGED", branch: "ralph/2", author, isCrossRepository: false }],
});
const secret = [waiting("After acme/secret#2"), target(2, "open", { repo: "acme/secret", isPrivate: true })];

test.for<Row>([
  ["open", [waiting(), target(2, "open")], "#1 dependency-open", { detail: "Waits for acme/app#2." }],
  ["done", [waiting(), target(2, "done")], "implement #1"],
  ["open, with ralph's pull request merged", [waiting(), target(2, "open", mergedPull("owner"))], "implement #1"],
  [
    "open, with only a part merged",
    [waiting(), target(2, "open", { ...mergedPull("owner"), partialPulls: [9] })],
    "#1 dependency-open",
  ],
  ["open, with a stranger's merged", [waiting(), target(2, "open", mergedPull("stranger"))], "#1 dependency-open"],
  ["not planned", [waiting(), target(2, "not-planned")], "#1 dependency-not-planned"],
  ["closed unmerged", [waiting(), target(2, "closed-unmerged")], "#1 dependency-unmerged"],
  ["missing", [waiting(), target(2, "missing")], "#1 dependency-missing"],
  ["unreadable", [waiting(), target(2, "unreadable")], "#1 dependency-unreadable"],
  ["never read", [waiting()], "#1 dependency-unreadable"],
  ["unclear", [waiting("After # 2")], "#1 dependency-unclear", saying("`After # 2`")],
  ["GitHub's own", [issue(1, ready, { blockers: [reference(2)] }), target(2, "open")], "#1 dependency-open"],
  ["GitHub's own, hidden from the token", [issue(1, ready, { hiddenBlockers: 1 })], "#1 dependency-unreadable"],
  ["a duplicate of an open one", [waiting(), duplicate(2, 3), target(3, "open")], "#1 dependency-open", saying("#3")],
  ["a duplicate of a done one", [waiting(), duplicate(2, 3), target(3, "done")], "implement #1"],
  ["duplicates of each other", [waiting(), duplicate(2, 3), duplicate(3, 2)], "#1 dependency-missing"],
  ["one of two done", [waiting("After #2, #3"), target(2, "done"), target(3, "open")], "#1 dependency-open"],
  ["one of two broken", [waiting("After #2, #3"), target(2, "open"), target(3, "missing")], "#1 dependency-missing"],
  ["itself", [waiting("After #1"), target(1, "open", { waitsFor: [1] })], "#1 dependency-cycle", saying("itself")],
  [
    "a cycle",
    [waiting(), target(1, "open", { waitsFor: [2] }), target(2, "open", { waitsFor: [1] })],
    "#1 dependency-cycle",
    saying("It and acme/app#2 wait for each other"),
  ],
  ["a cycle that it is no part of", [waiting(), target(2, "open", { waitsFor: [2] })], "#1 dependency-open"],
  ["private, from a public repo", secret, "#1 dependency-open", { detail: "Waits for an issue in a private repo." }],
  [
    "private, from a private one",
    [...secret, { everyRepo: { isPrivate: true } }],
    "#1 dependency-open",
    saying("secret#2"),
  ],
  [
    "despite an answer",
    [issue(1, ready, asks, says("yes"), { body: "After #2" }), target(2, "open")],
    "#1 dependency-open",
  ],
  ["despite --now", [waiting(), target(2, "open"), { forcedAt: NOW }], "#1 dependency-open"],
])("a dependency: %s", checkRow);
