import fc from "fast-check";
import { expect, test } from "vitest";
import { signalWords } from "../../../src/loop/core/signal.ts";
import { parseArguments } from "../../../src/loop/hook/parse-arguments.ts";
import { parseOwner, parseState, planCounterEdits, renderState } from "../../../src/loop/hook/parse-state.ts";
import { parseHookInput } from "../../../src/loop/hook/protocol.ts";
import { UserError } from "../../../src/system/user-error.ts";
import { applyEdits } from "../../../src/text/encoding.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns: 300 });
const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((it) => it.join(""));
const AWKWARD = [
  ..."\"'`\\#=é \n",
  "\r\n",
  "\u2028",
  "$&",
  "$HOME",
  "\n---\n",
  "active: false",
  "iteration: 9",
  "null",
];
const words = joined(...AWKWARD).map((text) => `a${text}z`);

function isReadOrRefused(read) {
  try {
    return read();
  } catch (error) {
    return error instanceof UserError;
  }
}

const withCounters = (text, state) => applyEdits(Buffer.from(text), planCounterEdits(text, state)).toString();

test("a prompt is taken as typed, with the options before or after it", () => {
  holds(words, fc.nat(99), fc.constantFrom(" ", "="), fc.boolean(), (prompt, limit, gap, optionsFirst) => {
    const options = `--max-iterations${gap}${limit} --completion-promise${gap}"ALL DONE"`;
    expect(parseArguments(optionsFirst ? `${options} ${prompt}` : `${prompt} ${options}`)).toEqual({
      prompt,
      maxIterations: limit || null,
      promise: "ALL DONE",
    });
  });
});

test("any arguments give a prompt and a sound limit, or an error for the person", () => {
  holds(
    joined(...AWKWARD, " --max-iterations", " --completion-promise", " —max", " -h", " 3", "-1", "“", "”"),
    (text) =>
      isReadOrRefused(() => {
        const { prompt, maxIterations } = parseArguments(text);
        return prompt.trim() !== "" && (maxIterations === null || maxIterations > 0);
      }),
  );
});

test("the state file gives back what was put in, also after its counters have moved", () => {
  const loop = fc.record({
    prompt: words,
    promise: fc.option(words.map(signalWords)),
    maxIterations: fc.option(fc.integer({ min: 1 })),
  });
  const counters = fc.record({ iteration: fc.nat(), idle: fc.nat(), transcriptBytes: fc.nat() });
  holds(loop, counters, counters, (request, first, second) => {
    const text = withCounters(withCounters(renderState(request, "ours", 0), first), second);
    expect([parseOwner(text), parseState(text, "state")]).toEqual(["ours", { ...request, ...second }]);
  });
});

test("any state file has an owner or none, and is read or refused", () => {
  holds(joined(...AWKWARD, "\nsession_id: ", "\nmax_iterations: ", "\ncompletion_promise: "), (front) => {
    const text = `---\n${front}\n---\nFix it\n`;
    expect(parseOwner(text)).not.toBe("");
    return isReadOrRefused(() => Number.isInteger(parseState(text, "state").iteration));
  });
});

test("any input to a hook gives text fields, or an error for the person", () => {
  const fields = fc.dictionary(fc.constantFrom("session_id", "cwd", "last_assistant_message"), fc.jsonValue());
  holds(fc.oneof(fc.string(), fc.json(), fields.map(JSON.stringify)), (json) =>
    isReadOrRefused(() => {
      const { session, cwd, lastMessage } = parseHookInput(json);
      return [session, cwd, lastMessage].every((field) => typeof field === "string");
    }),
  );
});
