import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { APP } from "../support/scene.ts";
import { plainTest, useLauncher } from "../support/world.ts";

const DEEP = ">".repeat(6000);
const holdsOf = async (ralph) => (await ralph.plans()).holds.map(({ number, reason }) => `#${number} ${reason}`);

plainTest(
  "text over the limits holds only its own issue, until it is mended",
  async ({ owner, stranger, agent, ralph }) => {
    await owner.changesRepo(APP, { private: false });
    const deep = await owner.filesReadyIssue("Deep", `After all\n\n${DEEP}`);
    const awaited = await owner.filesIssue(APP, "Awaited", { body: `After #9\n\n${DEEP}` });
    const waiting = await owner.filesReadyIssue("Waiting", `After #${awaited.number}`);
    const fine = await owner.filesReadyIssue("Fine", `Like #${awaited.number}`);
    await owner.comments(fine, `Use red. <!-- secret -->\n\n${DEEP}`);
    await stranger.comments(fine, `[a] ${"- ".repeat(32_000)}`);
    agent.commits("a.ts");
    await ralph.runs();

    expect(await owner.pulls(APP)).toHaveLength(1);
    expect(await holdsOf(ralph)).toEqual([`#${deep.number} text-over-limit`, `#${waiting.number} dependency-open`]);
    const digest = await owner.digest();
    expect(digest).toContain("Its text is nested more than 100 levels deep");
    expect(digest).toContain("the end of 1 comment (too much Markdown");
    expect((await ralph.exitsWith(0, "why", `${APP}#${deep.number}`)).stdout).toContain("in a code fence");

    await owner.edits(deep, { body: `\`\`\`\n${DEEP}\n\`\`\`` });
    expect((await ralph.plans()).queue).toMatchObject([{ number: deep.number }]);
  },
);

plainTest("only trusted text is parsed, and each version of it once", async ({ owner, stranger, ralph, clock }) => {
  await owner.changesRepo(APP, { private: false });
  const foreign = await stranger.filesIssue(APP, "Awaited", { body: "After #2" });
  const waiting = await owner.filesReadyIssue("Waiting", `After #${foreign.number}`);
  await owner.comments(waiting, "Mine <!-- hidden -->");
  await stranger.comments(waiting, "Theirs <!-- hidden -->");
  await owner.labels(await stranger.filesIssue(APP, "Not approved", { body: DEEP }), "needs-decision");
  await ralph.runs();
  // Had the stranger's "After #2" been read, this would be a cycle.
  expect(await holdsOf(ralph)).toEqual(["#2 dependency-open", "#3 needs-decision"]);
  const database = new Database(join(ralph.state, "ralph.db"));
  const parsed = "FROM records WHERE key LIKE 'parsed:%'";
  expect(database.prepare(`SELECT count(*) ${parsed}`).pluck().get()).toBe(2);

  // A planted answer shows that the next process takes what is stored, and does not parse again.
  database.exec(
    `UPDATE records SET value = json_set(value, '$.dependencies.unclear', 'planted') WHERE key IN (SELECT key ${parsed})`,
  );
  database.close();
  // A new process has nothing in memory, so it must use what is stored.
  useLauncher({ ralph });
  clock.advance("2h");
  expect(await holdsOf(ralph)).toContain("#2 dependency-unclear");
  await owner.edits(waiting, { body: `After #${foreign.number}, please` });
  expect(await holdsOf(ralph)).toContain("#2 dependency-open");
});

plainTest("an issue that is reopened after its merge is waited for again", async ({ owner, agent, ralph, clock }) => {
  const first = await owner.filesReadyIssue("First");
  agent.commits("a.ts");
  await ralph.runs();
  await owner.merges((await owner.pulls(APP))[0]);
  clock.advance("1m");
  const second = await owner.filesReadyIssue("Second", `After #${first.number}`);
  expect((await ralph.plans()).queue).toMatchObject([{ number: second.number }]);

  await owner.reopens(first);
  expect(await holdsOf(ralph)).toEqual([`#${second.number} dependency-open`]);
  await owner.labels(first, "ready");
  expect(await holdsOf(ralph)).toEqual([`#${second.number} dependency-open`]);
});
