import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFacts, renderPullBody, renderUpdatedBody } from "../../src/posts/render-pull-body.ts";

const jobWith = (id, text) => ({
  id,
  spec: { kind: "revise", issue: 1, trigger: "t" },
  branch: { head: "a".repeat(40), verification: null, salvaged: [], leftFiles: [] },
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
