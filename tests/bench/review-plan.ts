// Prints the two times. A process of its own, because starting git from the stand-in's large one is slower than from ralph.
import { mergeInOrder, planCompatible } from "../../src/report/merge-order/collisions.ts";
import { surveyBranches } from "../../src/report/merge-order/merge-analysis.ts";
import { fetchMirror, openMirror } from "../../src/workspace/mirror.ts";
import { withTrialMerges } from "../../src/workspace/trial-merges.ts";
import { run, sideBySide } from "./timing.ts";

const [url, dir] = process.argv.slice(2);
const { env } = process;
const remote = { url: url, auth: { kind: "token", token: "token-owner" } };
const mirror = await openMirror({ dir: dir, remote, env });
const { baseSha, branches } = await fetchMirror(mirror, { base: "main" });
const pulls = Array.from({ length: 20 }, (_, index) => ({
  number: index + 1,
  head: branches.get(`ralph/${index + 1}`),
}));
const plan = async () => {
  const { collisions } = await surveyBranches(mirror, baseSha, pulls);
  const chosen = planCompatible(
    pulls.map(({ number }) => number),
    collisions.pairs,
  );
  if (collisions.pairs.length !== 4) throw new Error("The planted collisions were not found.");
  await withTrialMerges(mirror, (tryMerges) =>
    mergeInOrder(
      tryMerges,
      baseSha,
      pulls.filter(({ number }) => chosen.includes(number)),
    ),
  );
};
const pairs = pulls.flatMap((a, index) =>
  pulls.slice(index + 1).map((b) => `git merge-tree --write-tree ${a.head} ${b.head}`),
);
const oneByOne = () => run("bash", ["-c", `${pairs.join("; ")}; true`], { cwd: mirror.dir, env });
console.log(JSON.stringify(await sideBySide(9, plan, oneByOne)));
