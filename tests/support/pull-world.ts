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
