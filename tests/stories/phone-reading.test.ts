import { expect } from "vitest";
import { bash, commit, report } from "../support/model/turns.ts";
import { eventually, startPhone } from "../support/phone.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, test } from "../support/world.ts";

/** What a reader sees without opening a fold. */
const unfolded = (markdown: string) => markdown.replace(/<details>.*?<\/details>|<!--.*?-->/gs, "");

plainTest(
  "what needs the owner comes first with its reason, buzzes once, and is folded once it is resolved",
  async ({ owner, agent, ralph }) => {
    const phone = await startPhone();
    ralph.configure({ notify: { webhook: phone.url, quiet: "never" } });
    const blocked = await owner.filesReadyIssue("Call `pay()` twice");
    await owner.filesReadyIssue("Add accounts");
    agent.does(report({ outcome: "blocked", summary: "The API key is missing." }));
    agent.asks("Which first?\n\n- Accounts table\n- Login page", { recommending: "The table" });
    await ralph.runs();
    await eventually(() =>
      expect(phone.alerts().map(({ body }) => body)).toEqual([
        "The agent is blocked. The API key is missing.",
        "Which first?\n• Accounts table\n• Login page\nRecommended: The table",
      ]),
    );

    await owner.filesReadyIssue("Export");
    agent.commits("a.ts");
    await ralph.runs();
    const question = "Questions.*Which first\\?\\*\\*\n  • Accounts table\n  • Login page\n  Recommended: The table";
    const order = (last: string) =>
      new RegExp(`${question}.*Needs you \\(1\\).*Call \`pay\\(\\)\` twice.*${last}`, "s");
    expect(unfolded(await owner.digest())).toMatch(order("key is missing.*Need care"));
    expect(unfolded((await owner.logIssue()).body)).toMatch(
      order("Waiting for your review.*Export.*Nothing is running"),
    );

    await owner.closes(blocked);
    await ralph.runs();
    expect(unfolded(await owner.digest())).not.toContain("pay()");
    expect(await owner.digest()).toMatch(/1 resolved since.*pay\(\)/s);
  },
);

plainTest("that a repo could not start is folded once a job has run there", async ({ owner, agent, ralph }) => {
  ralph.configureRepo(APP, { setup: "false" });
  await owner.filesReadyIssue("Issue");
  await ralph.startCheaply("run").ended;
  expect(unfolded(await owner.digest())).toMatch(/Needs you.*could not start/s);
  ralph.configureRepo(APP, { setup: "true" });
  agent.commits("a.ts");
  await ralph.runs("--now");
  expect(unfolded(await owner.digest())).not.toContain("could not start");
});

test("advice on a denied command is given once a night, and folded", async ({ owner, agent, ralph }) => {
  ralph.configure({ sandbox: { mode: "off" } });
  for (const name of ["a", "b"]) {
    await owner.filesReadyIssue("Issue");
    agent.does(bash("terraform plan"), commit(`${name}.ts`), done());
    await ralph.runs();
  }
  expect((await owner.digest()).match(/to allow it/g)).toHaveLength(1);
  expect(unfolded(await owner.digest())).not.toContain("to allow it");
});
