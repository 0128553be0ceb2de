import { APP } from "./scene.ts";
import { plainTest } from "./world.ts";

/** A story that starts with an open ralph pull request, #2 for issue #1, which rewrites README.md and adds map.ts. */
export const pullTest = plainTest.extend({
  pull: async ({ owner, ralph }, use) => {
    const issue = await owner.filesReadyIssue("Add a map", "ORIGINAL-ISSUE");
    await owner.pushes(APP, "ralph/1-add-a-map", {
      "map.ts": "const a = 1;\nconst map = new Map();\n",
      "README.md": "ours\n",
    });
    const pull = await owner.opensPull(APP, "ralph/1-add-a-map", {
      title: "Add a map",
      body: "🤖 ralph (nightly loop)\n\nCloses #1",
    });
    await owner.unlabels(issue, "ready");
    ralph.configure({ review: { settle: 0 } });
    await use(pull);
  },
});

/** The part of a pull request's body by which ralph knows that `verify` has passed on this commit. */
export function factsOf(verified: string): string {
  const facts = { job: "", spent: { ms: 0, usd: 0 }, unchecked: [], denied: [], revisions: [], drafted: false };
  return `<!-- ralph:facts ${JSON.stringify({ ...facts, lines: [], verified })} -->\n<!-- /ralph:facts -->`;
}

/** Opens a pull request for each change, as ralph would have left it after a passed `verify`. */
export async function plantPulls({ owner }, changes, repo = APP) {
  const pulls = [];
  for (const [index, files] of changes.entries()) {
    const branch = `ralph/${100 + index}`;
    const body = factsOf(await owner.pushes(repo, branch, files));
    pulls.push(await owner.opensPull(repo, branch, { title: `Change ${index + 1}`, body }));
  }
  return pulls;
}
