import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findCollisions, mergeInOrder, planCompatible } from "../../src/report/merge-order/collisions.ts";
import { surveyBranches } from "../../src/report/merge-order/merge-analysis.ts";
import { verifyTogether } from "../../src/report/merge-order/together.ts";
import { withTrialMerges } from "../../src/workspace/trial-merges.ts";
import { lines, planted } from "../support/planted.ts";

const LIST = lines(30, "line");
const changing = (line, to) => ({ "list.txt": LIST.replace(`line ${line}\n`, `${to}\n`) });
const numbered = (heads) => heads.map((head, index) => ({ number: index + 1, head }));

test("a branch's conflict with the base is not blamed on a newer branch", async () => {
  const repo = await planted({ "list.txt": LIST });
  const [old, other, moved] = repo.branches([changing(1, "old"), changing(1, "other"), changing(1, "base")]);
  const [recent] = repo.branches([{ "new.txt": "new\n" }], moved);
  const found = await withTrialMerges(repo.mirror, (tries) =>
    findCollisions(tries, moved, numbered([old, recent, other])),
  );
  expect(found).toEqual({
    withBase: [1, 3].map((number) => ({ number, files: ["list.txt"] })),
    pairs: [{ numbers: [1, 3], files: ["list.txt"] }],
  });
});

test("really merging the order leaves out what conflicts, and goes on with the rest", async () => {
  const repo = await planted({ "list.txt": LIST });
  const order = numbered(repo.branches([changing(1, "a"), changing(20, "b"), changing(1, "c"), changing(20, "d")]));
  const refused = await withTrialMerges(repo.mirror, (tries) => mergeInOrder(tries, repo.base, order));
  expect(refused.map(({ number }) => number)).toEqual([3, 4]);
});

test("twenty branches are surveyed in four git processes, and the mirror is left as it was", async () => {
  const repo = await planted({ "list.txt": LIST });
  const branches = numbered(repo.branches(Array.from({ length: 20 }, (_, n) => ({ [`file-${n}`]: "x\n" }))));
  const listing = () => readdirSync(repo.mirror.dir, { recursive: true }).sort();
  const [before, started] = [listing(), []];
  const git = (args, options) => started.push(args[0]) && repo.mirror.git(args, options);
  const survey = await surveyBranches({ ...repo.mirror, git }, repo.base, branches);
  expect(survey.changes).toHaveLength(20);
  expect(started).toHaveLength(4);
  expect(listing()).toEqual(before);
});

test("the chosen never collide, and everyone left out collides with one of them", () => {
  const pair = fc.uniqueArray(fc.integer({ min: 1, max: 10 }), { minLength: 2, maxLength: 2 });
  const all = Array.from({ length: 10 }, (_, n) => n + 1);
  const property = fc.property(fc.array(pair, { maxLength: 20 }), (edges) => {
    const chosen = planCompatible(
      all,
      edges.map((numbers) => ({ numbers, files: [] })),
    );
    const meetsChosen = (number) =>
      edges.some((edge) => edge.includes(number) && edge.some((it) => it !== number && chosen.includes(it)));
    expect(all.filter((number) => !meetsChosen(number))).toEqual(chosen);
  });
  fc.assert(property, { seed: 1 });
});

test("one pull request that collides with three waits, and not the three", () => {
  const pairs = [2, 3, 4].map((other) => ({ numbers: [1, other], files: [] }));
  expect(planCompatible([1, 2, 3, 4], pairs)).toEqual([2, 3, 4]);
});

const TWENTY = numbered(Array.from({ length: 20 }, (_, n) => `head${n}`));

/** Each run takes a minute, and fails if all of one of the `sets` are merged. */
async function search(sets, minutes = 100) {
  let runs = 0;
  const verify = async (branches) => {
    runs++;
    const failing = sets.find((set) => set.every((number) => branches.some((it) => it.number === number)));
    return failing ? `broken by ${failing}` : null;
  };
  const result = await verifyTogether(TWENTY, { verify, now: () => runs * 60_000, limitMs: minutes * 60_000 });
  return { ...result, runs };
}

test("a combination that passes is run once", async () => {
  expect(await search([])).toEqual({ kind: "checked", passed: TWENTY, breakages: [], runs: 1 });
});

test("any pair that breaks only together is found, and the rest are shown to pass", async () => {
  for (let late = 2; late <= 20; late++) {
    for (let early = 1; early < late; early++) {
      const { breakages, passed, runs } = await search([[early, late]]);
      expect(breakages).toMatchObject([{ culprit: { number: late }, partner: { number: early } }]);
      expect([passed.length, runs <= 14]).toEqual([19, true]);
    }
  }
});

test("two culprits are both found, each with its own output", async () => {
  expect((await search([[15], [3, 7]])).breakages).toMatchObject([
    { culprit: { number: 7 }, partner: { number: 3 }, output: "broken by 3,7" },
    { culprit: { number: 15 }, partner: "base", output: "broken by 15" },
  ]);
});

test("no pull request is blamed for a base that fails", async () => {
  expect(await search([[]])).toMatchObject({ kind: "base-fails", runs: 2 });
});

test("when time runs out, the suspects that are left are named and nothing is said to pass", async () => {
  const result = await search([[13]], 3);
  expect(result).toMatchObject({ runs: 4, passed: [], breakages: [{ culprit: null, suspects: [11, 12, 13, 14, 15] }] });
});
