import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLoopFlags, parseModel } from "../../src/cli/loop-flags.ts";
import { renderCommitMessage } from "../../src/loop/auto-commit.ts";
import { parseQuoted } from "../../src/loop/core/parse-quoted.ts";
import { DEFAULT_SIGNAL, findSignal } from "../../src/loop/core/signal.ts";
import { looksLikePath } from "../../src/loop/read-source.ts";
import { planKey } from "../../src/loop/tui/plan-key.ts";
import { UserError } from "../../src/system/user-error.ts";

const RUNS = { seed: 1, numRuns: 100 };
const madeOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((all) => all.join(""));
const words = fc.array(fc.constantFrom("fix", "the", "tests", "日本語", "it's", "🎉"), { minLength: 2, maxLength: 6 });
const sentence = words.map((all) => all.join(" "));

/** What `parse` gives, or null if it refuses in the proper way. */
function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    return null;
  }
}

test("a pause keeps its words and outranks completion, with any line ending", async () => {
  const property = fc.asyncProperty(sentence, sentence, fc.constantFrom("\n", "\r\n"), async (text, reason, end) => {
    const message = [text, `<promise>BLOCKED: ${reason}</promise>`, "`code`", DEFAULT_SIGNAL].join(end);
    expect(await findSignal(message, DEFAULT_SIGNAL)).toEqual({ kind: "blocked", reason });
  });
  await fc.assert(property, RUNS);
});

test("code and quotes are found at their offsets, and the text around them is not quoted", () => {
  const quoted = fc.constantFrom("`@`", "> @", "```\n@\n```", "    @", "<b>\n~~~\n@\n~~~");
  const property = fc.property(sentence, quoted, (text, block) => {
    const whole = `${text}\n\n${block}\n\n% ${text}`;
    expect([0, whole.indexOf("@"), whole.indexOf("%")].map(parseQuoted(whole))).toEqual([false, true, false]);
  });
  fc.assert(property, RUNS);
});

test("a commit message is never empty, and holds no control characters", () => {
  const text = madeOf("<commit_message>", "</commit_message>", "Fix", " ", "\r\n", "\0", "\u001b[2J");
  const property = fc.property(text, text, (inside, after) => {
    const message = renderCommitMessage(`<commit_message>${inside}</commit_message>${after}`, [{ path: "a" }]);
    expect(message).toMatch(/^\S/);
    expect(message.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, RUNS);
});

test("a model's name is refused, or is one word that cannot pass for an option", () => {
  const property = fc.property(madeOf("claude-", "opus", "Sonnet", "[1m]", "-", " ", "arn:", "."), (written) => {
    expect(unlessRefused(() => parseModel(written, {})) ?? "refused").toMatch(/^\w\S*$/);
  });
  fc.assert(property, { ...RUNS, numRuns: 500 });
});

test("a number in a flag is refused, or is read as written and above zero", () => {
  const flag = fc.constantFrom(["--max", "max"], ["--budget-usd", "budgetUsd"]);
  const property = fc.property(flag, madeOf("0", "1", "25", ".", "-", "e", ",", " "), ([name, key], text) => {
    const value = unlessRefused(() => parseLoopFlags([name, text]).flags[key]);
    expect(value === null || (value > 0 && value === Number(text))).toBe(true);
  });
  fc.assert(property, RUNS);
});

test("several words are a prompt wherever they stand, and a path to a task file is a path", () => {
  const property = fc.property(fc.constantFrom("", "- ", "---\n"), sentence, fc.nat(2), (opening, text, place) => {
    const argv = [["-v"], ["-m", "3"]].toSpliced(place, 0, [opening + text]).flat();
    expect(parseLoopFlags(argv)).toMatchObject({ argument: opening + text, flags: { max: 3, verbose: true } });
    expect([opening + text, `${text} in docs/a.md`, `./${text}.md`].map(looksLikePath)).toEqual([false, false, true]);
  });
  fc.assert(property, RUNS);
});

test("whatever is typed or pasted into an answer stays one line of text, and is no command", () => {
  const property = fc.property(madeOf("q", "p", "r", " ", "\r", "\n", "\t", "\u001b[2J", "é"), (input) => {
    const action = planKey(input, {}, { kind: "asking", question: { kind: "decide", text: "?" } }, "a");
    expect(action.draft ?? action.answer).toMatch(/^a\P{Cc}*$/u);
  });
  fc.assert(property, RUNS);
});
