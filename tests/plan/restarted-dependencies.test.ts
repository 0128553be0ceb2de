import { test } from "vitest";
import { checkRow, issue, type Row, ready, target } from "./snapshot.ts";

const merged = (closedAt) => ({
  state: "MERGED",
  branch: "ralph/2",
  author: "owner",
  isCrossRepository: false,
  closedAt,
});
const after = (state, restarts, pulls = [merged(100)]) => [
  issue(1, ready, { body: "After #2" }),
  target(2, state, { pulls, restarts }),
];
const reopened = (at) => ({ label: null, at });

test.for<Row>([
  ["reopened", after("open", [reopened(200)]), "#1 dependency-open"],
  ["reopened in the same second", after("open", [reopened(100)]), "#1 dependency-open"],
  ["given ready again", after("open", [{ label: "Ready", at: 200 }]), "#1 dependency-open"],
  ["given another label", after("open", [{ label: "shipped", at: 200 }]), "implement #1"],
  ["reopened and made ready before", after("open", [reopened(50), { label: "ready", at: 60 }]), "implement #1"],
  ["reopened, and merged again", after("open", [reopened(200)], [merged(100), merged(300)]), "implement #1"],
  ["reopened, and completed", after("done", [reopened(200)]), "implement #1"],
  ["reopened, and given up", after("not-planned", [reopened(200)]), "#1 dependency-not-planned"],
])("a dependency with a merged pull request: %s", checkRow);
