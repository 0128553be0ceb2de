import { expect } from "vitest";
import { test } from "./fixture.ts";

const pulls = (paging, fields) => `{ repository(owner: "acme", name: "app") {
  pullRequests(${paging}) { pageInfo { endCursor } nodes { number ${fields} } } } }`;
const numbers = ({ data }) => data.repository.pullRequests.nodes.map((node) => node?.number ?? null);

test("a query that takes too much work gets partial data or times out, on any page", async (world) => {
  const { github, ask, send, openPull } = world;
  for (const branch of ["a", "b", "c", "d"]) await openPull(branch);
  github.switches.graphqlWorkLimits = { pullStatuses: 2 };
  expect(numbers(await ask(pulls("first: 100", "")))).toEqual([1, 2, 3, 4]);
  const first = await ask(pulls("first: 1", "mergeable"));
  const after = `after: "${first.data.repository.pullRequests.pageInfo.endCursor}"`;
  expect((await ask(pulls(`first: 2, ${after}`, "mergeable statusCheckRollup { state }"))).errors).toBeUndefined();
  const partial = await ask(pulls(`first: 100, ${after}`, "mergeable"));
  expect(numbers(partial)).toEqual([2, 3, null]);
  expect(partial.errors).toMatchObject([
    { type: "RESOURCE_LIMITS_EXCEEDED", path: ["repository", "pullRequests", "nodes", 2, "mergeable"] },
  ]);
  const byCommit = pulls("first: 3", "commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }");
  expect((await ask(byCommit)).errors).toHaveLength(1);

  github.switches.graphqlWorkLimits = { nodes: 3 };
  expect(numbers(await ask(pulls("first: 100", "")))).toEqual([1, 2, 3, null]);
  github.switches.graphqlWorkLimits = { nodes: 3, timesOut: true };
  expect((await send("POST", "/graphql", { query: pulls("first: 100", "") })).status).toBe(502);
  expect(numbers(await ask(pulls("first: 3", "")))).toEqual([1, 2, 3]);
});
