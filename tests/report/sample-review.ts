import { planReview } from "../../src/report/merge-order/plan-review.ts";

export const REPOS = ["acme/app", "acme/api", "acme/site", "acme/billing", "acme/mobile"];
const TITLES = [
  "Show the invoice total in the reader's currency",
  "Fix the crash on an empty cart",
  "Retry webhooks with a growing delay",
  "Export orders as CSV",
  "Add a route for gift cards",
  "Tidy the price helpers",
];

/** A repo's plan for `amount` pull requests, with flags, collisions and a pair that fails together. */
export function sampleRepo(repo, amount, titles = TITLES) {
  const url = `https://github.com/${repo}`;
  const pulls = Array.from({ length: amount }, (_, index) => ({
    ...{ number: 101 + index, head: String(index).padStart(40, "a"), url: `${url}/pull/${101 + index}` },
    ...{ title: titles[index % titles.length], verified: true, checks: "green", blocker: null },
  }));
  const flags = [
    { kind: "test-deleted", path: "tests/webhooks.test.ts", line: 48, side: "old", count: 1 },
    { kind: "dependencies", path: "package.json", line: 21, side: "new", count: 1 },
  ];
  const changes = pulls.map(({ head }, index) => ({
    ...{ head, fork: "b".repeat(40), flags: index % 6 === 2 ? flags : [] },
    size: { files: 2 + (index % 3), additions: index % 6 === 3 ? 312 : 14 + index * 5, deletions: 3 + index },
  }));
  const pairs = [{ numbers: [104, 105], files: ["src/routes.ts"] }];
  if (amount > 10) pairs.push({ numbers: [104, 111], files: ["src/routes.ts"] });
  const output = "FAIL tests/invoice.test.ts\nTypeError: formatPrice is not a function\n(exit code 1)";
  const breakages = [{ culprit: pulls[5], partner: pulls[0], suspects: [106], output }];
  const survey = { base: "base", changes, collisions: { withBase: [], pairs } };
  const passed = pulls.filter(({ number }) => ![106, amount > 10 ? 104 : 105].includes(number));
  const verdict = { base: "base", together: { kind: "checked", passed, breakages } };
  return { repo, url, isPrivate: true, into: null, ...planReview({ pulls, survey, verdict, refused: [] }) };
}
