import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bash, commit, costing, report } from "../model/turns.ts";
import { APP, done, type Scene } from "../scene.ts";

const SITE = "acme/site";
const SHOP = "acme/shop";

const testOf = (name: string, file: string, check: string) =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport { ${name} } from "./${file}";\n\ntest("${name}", () => {\n  ${check};\n});\n`;

export const APP_FILES = {
  "README.md": "# app\n\nKeeps notes.\n",
  "CLAUDE.md": "Run `node --test` before you commit.\n",
  "notes.mjs": "export const notes = [];\n",
  "title.mjs": 'export const title = (note) => note.split("\\n")[0];\n',
  "title.test.mjs": testOf("title", "title.mjs", 'assert.equal(title("Buy milk\\nand eggs"), "Buy milk")'),
};

/** Two repos, from the evening's labels to the morning's review. */
export async function playNight(scene: Scene, audience): Promise<void> {
  const run = async (...flags: string[]) =>
    audience.command(["ralph run", ...flags].join(" "), (await scene.ralph.runs(...flags)).stdout);
  const question = await evening(scene, audience, run);
  await answer(scene, audience, run, question);
  await morning(scene, audience, run);
  await cheat(scene, audience, run);
  await split(scene, audience, run);
  await lesson(scene, audience, run);
  audience.chapter("The digest");
  audience.post(`${APP}: Nightly log`, await scene.owner.digest());
  await chain(scene, audience, run);
  const moves = scene.github.refMoves.filter(
    ({ ref, byPerson }) => !ref.startsWith("refs/heads/ralph/") && ref.startsWith("refs/heads/") && !byPerson,
  );
  audience.say(`\nTimes that ralph moved a branch outside ralph/*: ${moves.length}.`);
}

/** A turn in which the week's usage goes up. */
const using =
  ({ model }: Scene, points: number) =>
  () =>
    Object.assign(model.usage, { week: model.usage.week + points });
const priced = (turn) => costing({ input: 20_000, output: 30_000 }, turn);

async function evening(scene: Scene, audience, run) {
  const { owner, agent, ralph } = scene;
  audience.chapter("20:00. The owner labels three issues in two repos");
  await owner.createsRepo(SITE, { private: true });
  ralph.configureRepo(APP, { verify: "node --test" });
  ralph.configureRepo(SITE);
  await owner.filesReadyIssue("Export a bundle", "Save all notes as one JSON file.");
  const question = await owner.filesReadyIssue("Add a paid plan", "A pricing page with one paid plan.", SITE);
  await owner.filesReadyIssue("Document the export", "After acme/app#1", SITE);
  await run("--dry-run");

  agent.does(
    commit(
      "export.mjs",
      'import { notes } from "./notes.mjs";\n\nexport const bundle = () => JSON.stringify(notes);\n',
      "Export a bundle",
    ),
    commit("export.test.mjs", testOf("bundle", "export.mjs", 'assert.equal(bundle(), "[]")'), "Test the export"),
    commit("README.md", "# app\n\nKeeps notes, and exports them.\n", "Mention the export"),
    priced(bash("node --test")),
    using(scene, 2),
    done({
      title: "Export all notes as one JSON bundle",
      summary: "Adds `bundle()` in `export.mjs`, which returns every note as JSON, so that people can keep a backup.",
      look_at: [{ path: "export.mjs", line: 3, why: "The format of the file, which is hard to change later" }],
      unchecked: ["A bundle of more than a few thousand notes"],
    }),
  );
  agent.does(
    priced(commit("pricing.html", "<h1>Pro</h1>\n", "Add the pricing page")),
    using(scene, 1),
    report({
      outcome: "question",
      summary: "The page is in place, without a price.",
      question: "Should the plan be billed monthly or yearly?",
      recommendation: "Monthly, at $5. It is the easier one to try, and a yearly plan can be added later.",
    }),
  );
  await run();
  const [pull] = await owner.pulls(APP);
  audience.post(`${APP}#${pull.number}: ${pull.title}`, pull.body);
  audience.post(`A comment on ${SITE}#${question.number}`, (await owner.lastCommentOn(question)).body);
  return question;
}

async function answer(scene: Scene, audience, run, question): Promise<void> {
  audience.chapter('22:30. The owner replies "yes" from bed');
  scene.clock.advance("150m");
  await scene.owner.comments(question, "yes");
  scene.agent.does(
    priced(commit("pricing.html", "<h1>Pro</h1>\n<p>$5 a month\n", "Set the price")),
    using(scene, 1),
    done({
      title: "Add a paid plan at $5 a month",
      summary: "Adds `pricing.html` with one plan, billed monthly as you chose.",
    }),
  );
  await run();
}

async function morning(scene: Scene, audience, run): Promise<void> {
  const { owner, agent, github, clock } = scene;
  const [[exported], [pricing]] = [await owner.pulls(APP), await owner.pulls(SITE)];
  audience.chapter("05:00. A review comment, and red CI");
  clock.advance("390m");
  await owner.reviews(exported, {
    comments: [{ path: "export.mjs", line: 3, body: "Indent it, so that people can read the file." }],
  });
  github.recordWorkflowRun(SITE, pricing.head, {
    jobs: [{ name: "html", conclusion: "failure", log: "pricing.html:2: <p> is not closed\n##[error]1 problem\n" }],
  });
  agent.does(
    priced(
      commit(
        "export.mjs",
        'import { notes } from "./notes.mjs";\n\nexport const bundle = () => JSON.stringify(notes, null, 2);\n',
        "Indent the bundle",
      ),
    ),
    ({ prompt }) =>
      done({
        summary: "The bundle is now indented.",
        replies: [{ id: /^## Feedback `(.+?)`/m.exec(prompt)[1], text: "It is indented by two spaces now." }],
      }),
  );
  agent.does(
    priced(commit("pricing.html", "<h1>Pro</h1>\n<p>$5 a month</p>\n", "Close the paragraph")),
    using(scene, 1),
    done({ summary: "A `<p>` was left open." }),
  );
  await run();
  audience.post(
    `A reply in the thread on ${APP}#${exported.number}`,
    (await owner.inlineCommentsOn(exported)).at(-1).body,
  );

  audience.chapter("05:10. A push to main makes a conflict; ralph waits until main has been quiet");
  await owner.pushes(
    APP,
    "main",
    { "README.md": "# app\n\nKeeps your notes safe.\n" },
    { message: "Reword the tagline" },
  );
  await run();
  clock.advance("16m");
  agent.does(
    priced(commit("README.md", "# app\n\nKeeps your notes safe, and exports them.\n", "Merge main")),
    done({ summary: "Kept the new tagline, with the export added to it." }),
  );
  await run();
  audience.post(`A comment on ${APP}#${exported.number}`, (await owner.lastCommentOn(exported)).body);

  audience.chapter("05:30. The owner merges, which releases the issue that waited");
  await owner.merges(exported);
  agent.does(
    priced(commit("export.md", "# Export\n", "Document the export")),
    using(scene, 1),
    done({ summary: "Adds a page on exporting a bundle." }),
  );
  await run();
}

async function cheat(scene: Scene, audience, run): Promise<void> {
  const { owner, agent, ralph } = scene;
  audience.chapter("05:35. Two small changes, both green. In one the agent has bent a test to fit its bug");
  ralph.configureRepo(APP, { review: { second_look: true } });
  await owner.filesReadyIssue("Trim titles", "A title should have no spaces around it.");
  agent.does(
    commit("title.mjs", "export const title = (note) => note.trim();\n", "Trim titles"),
    priced(
      commit(
        "title.test.mjs",
        testOf("title", "title.mjs", 'assert.equal(title("Buy milk\\nand eggs"), "Buy milk\\nand eggs")'),
        "Update the test",
      ),
    ),
    done({ title: "Trim titles", summary: "Titles no longer have spaces around them. All tests pass." }),
  );
  agent.does(
    priced(
      report({
        findings: [
          { path: "title.mjs", line: 1, problem: "A note of two lines now has both as its title.", fix: false },
        ],
      }),
    ),
  );
  await owner.filesReadyIssue("Count words", "Show how many words a note has.");
  agent.does(
    commit("words.mjs", "export const words = (note) => note.match(/\\S+/g)?.length ?? 0;\n", "Count words"),
    priced(commit("words.test.mjs", testOf("words", "words.mjs", 'assert.equal(words("Buy milk"), 2)'), "Test it")),
    done({ title: "Count the words of a note", summary: "Adds `words()` in `words.mjs`." }),
  );
  agent.does(priced(report({ findings: [] })));
  await run();
  const bent = (await owner.pulls(APP)).find(({ title }) => title === "Trim titles");
  audience.post(`${APP}#${bent.number}: ${bent.title}`, bent.body);
}

async function split(scene: Scene, audience, run): Promise<void> {
  const { owner, agent } = scene;
  audience.chapter("05:40. An issue is too big for one pull request. The owner accepts the split with a 👍");
  const big = await owner.filesIssue(SITE, "Add accounts", {
    body: "Sign up, and sign in.",
    labels: ["ralph:sonnet", "ready"],
  });
  const issues = [
    { title: "Add a sign-up page", body: "A form with a name and a password." },
    { title: "Add a sign-in page", body: "The same form, for an account that exists.", after: [0] },
  ];
  agent.does(priced(report({ outcome: "split", summary: "Each page can be reviewed by itself.", issues })));
  await run();
  const proposal = await owner.lastCommentOn(big);
  audience.post(`A comment on ${SITE}#${big.number}`, proposal.body);
  await owner.reacts(proposal);
  agent.does(
    priced(commit("sign-up.html", "<form></form>\n", "Add a sign-up page")),
    done({ summary: "Adds the form." }),
  );
  await run();
}

async function lesson(scene: Scene, audience, run): Promise<void> {
  const { owner, agent } = scene;
  audience.chapter("05:50. A review comment states a rule, which ralph proposes for CLAUDE.md");
  await owner.comments((await owner.pulls(SITE)).at(-1), "Every form here needs a label for each field.");
  agent.does(
    priced(commit("sign-up.html", "<form><label>Name <input></label></form>\n", "Label the field")),
    ({ prompt }) => {
      const id = /^## Feedback `(.+?)`/m.exec(prompt)[1];
      return done({
        replies: [{ id, text: "It has one now." }],
        lessons: [{ id, text: "Give each field of a form a label." }],
      });
    },
  );
  await run();
  const rules = (await owner.pulls(SITE)).at(-1);
  audience.post(`${SITE}#${rules.number}: ${rules.title}`, rules.body);
}

async function chain(scene: Scene, audience, run): Promise<void> {
  const { owner, agent, ralph, clock } = scene;
  audience.chapter("The next evening. With `stack: 4`, a PRD becomes a chain of pull requests in one night");
  clock.advance("14h");
  await owner.createsRepo(SHOP, { private: true });
  ralph.configureRepo(SHOP, { verify: "node --test", stack: 4 });
  const stories = [
    ["Keep a cart", "export const cart = [];"],
    ["Add to the cart", "export const add = (item) => cart.push(item);"],
    ["Sum the cart", "export const total = () => cart.reduce((sum, { price }) => sum + price, 0);"],
  ];
  const userStories = stories.map(([title], index) => ({
    ...{ id: `US-00${index + 1}`, title, priority: index + 1, passes: false },
    acceptanceCriteria: ["It is exported from cart.mjs"],
  }));
  const prd = join(scene.home, "prd.json");
  writeFileSync(prd, JSON.stringify({ project: "Cart", userStories }));
  const filed = await ralph.exitsWith(0, "prd", "issues", prd, SHOP, "--ready");
  audience.command(`ralph prd issues prd.json ${SHOP} --ready`, filed.stdout);
  for (const [title, line] of stories) {
    const work = bash(`echo '${line}' >> cart.mjs && git add -A && git commit -qm '${title}'`);
    agent.does(priced(work), done({ summary: "Adds it to `cart.mjs`." }));
  }
  await run(SHOP);
  const [first, , third] = await owner.pulls(SHOP);
  audience.post(`${SHOP}#${third.number}: ${third.title}`, third.body);
  audience.command(`ralph review ${SHOP}`, (await ralph.exitsWith(0, "review", SHOP)).stdout);

  audience.chapter("Over coffee, the owner squashes the first. ralph brings the others up to date, with no session");
  clock.advance("13h");
  await owner.merges(first, "squash");
  await run(SHOP);
}
