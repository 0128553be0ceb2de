import { expect } from "vitest";
import { APP, test } from "./fixture.ts";

const EVENTS = `{ repository(owner: "acme", name: "app") { issue(number: 1) {
  timelineItems(first: 9) { nodes { ... on LabeledEvent { label { name } } } } } } }`;
const events = ({ data }) => data.repository.issue.timelineItems.nodes;

test("past events follow a renamed label, and lose a deleted one", async ({ github, owner, stranger, ask }) => {
  const issue = await owner.filesIssue(APP, "One", { labels: ["ready", "bug"] });
  await expect(owner.renamesLabel(APP, "ready", "BUG")).rejects.toThrow("already_exists");
  await expect(stranger.deletesLabel(APP, "bug")).rejects.toThrow("404");
  await owner.renamesLabel(APP, "ready", "go");
  await owner.deletesLabel(APP, "bug");
  expect(await owner.labelsOn(issue)).toEqual(["go"]);
  expect(await owner.repoLabels(APP)).not.toContain("bug");
  const quiet = await ask(EVENTS);
  expect([events(quiet), quiet.errors]).toEqual([[{ label: { name: "go" } }, { label: null }], undefined]);

  github.switches.deletedLabels = "null-node";
  const loud = await ask(EVENTS);
  expect(events(loud)).toEqual([{ label: { name: "go" } }, null]);
  expect(loud.errors).toMatchObject([{ message: "Cannot return null for non-nullable field LabeledEvent.label" }]);
  expect(loud.errors[0]).not.toHaveProperty("type");
});

test("a timeline can trail the labels", async ({ github, owner, ask }) => {
  const issue = await owner.filesIssue(APP, "One");
  const catchUp = github.freezeTimeline(issue);
  await owner.labels(issue, "ready");
  expect([await owner.labelsOn(issue), events(await ask(EVENTS))]).toEqual([["ready"], []]);
  catchUp();
  expect(events(await ask(EVENTS))).toEqual([{ label: { name: "ready" } }]);
});
