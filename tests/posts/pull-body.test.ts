import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFacts, renderPullBody, renderUpdatedBody } from "../../src/posts/render-pull-body.ts";

const HEAD = "a".repeat(40);

const jobWith = (id, text) => ({
  id,
  spec: { kind: "revise", issue: 1, title: "Issue", trigger: "t", feedback: null },
  branch: { head: HEAD, builtOn: HEAD, startTip: null, verification: null, salvaged: [], leftFiles: [] },
  sessions: [
    {
      role: "revise",
      report: { outcome: "done", summary: text, unchecked: [text] },
      denials: [{ command: text, rule: null }],
      spent: { ms: 1000, usd: 1 },
    },
  ],
  carried: { spent: { ms: 0, usd: 0 }, unshown: { ms: 0, usd: 0 } },
});

test("whatever the agent wrote, an update adds up once and keeps what the owner added", () => {
  const pieces = fc.constantFrom(
    "<!-- ralph:facts {} -->",
    "<!-- /ralph:facts -->",
    "-->",
    "```",
    "`",
    "\n",
    "$&",
    "word ",
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 6 }), (parts) => {
      const text = parts.join("");
      const edited = `${renderPullBody(jobWith("first", text), false).replace("<sub>", "Inside\n<sub>")}\n\nBelow`;
      const update = (body) => renderUpdatedBody(body, jobWith("second", text), { kind: "finished" }, "A revision");
      const body = update(edited);
      expect(parseFacts(body)).toMatchObject({ spent: { ms: 2000, usd: 2 }, revisions: ["aaaaaaa: A revision"] });
      expect(body).toMatch(/<!-- \/ralph:facts -->\n\nInside\n\nBelow$/);
      expect(update(body)).toBe(body);
    }),
    { seed: 12, numRuns: 40 },
  );
});

test("a new description folds the old one away, if ralph has no record of which paragraphs are its own", () => {
  const first = renderPullBody(jobWith("first", "It polls."), false).replace(/,"description":\[.*?\]/, "");
  const second = jobWith("second", "It listens.");
  Object.assign(second.sessions[0].report, { title: "Listen" });

  expect(renderUpdatedBody(first, second, { kind: "finished" }, "A revision")).toMatch(
    /Closes #1\n\nIt listens\.\n\n<details><summary>Earlier description<\/summary>\n\nIt polls\.\n\n<\/details>/,
  );
});

test("a code block that the owner edited is kept whole below a new description", () => {
  const code = (ms) => `\`\`\`js\nconst a = 1;\n\npoll(${ms});\n\`\`\``;
  const first = renderPullBody(jobWith("first", `It polls.\n\n${code(1000)}`), false).replace("1000", "5000");
  const second = jobWith("second", "It listens.");
  Object.assign(second.sessions[0].report, { title: "Listen" });

  expect(renderUpdatedBody(first, second, { kind: "finished" }, "A revision")).toContain(
    `It listens.\n\n${code(5000)}`,
  );
});
