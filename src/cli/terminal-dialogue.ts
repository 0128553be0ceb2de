import * as prompts from "@clack/prompts";
import type { Dialogue } from "../setup/init/dialogue.ts";

const CTRL_D = "\x04";

/** The owner pressed Ctrl-C or Ctrl-D at a question. */
export class Cancelled extends Error {}

export function terminalDialogue(say: Dialogue["say"], signal: AbortSignal): Dialogue {
  prompts.updateSettings({ aliases: { [CTRL_D]: "cancel" } });
  const terminal = { output: process.stderr, signal };
  const answered = <T>(answer: T | symbol): T => {
    if (prompts.isCancel(answer)) throw new Cancelled();
    return answer as T;
  };
  return {
    say,
    // Not `prompts.confirm`: it takes the "y" of a typed "yes" at once, and the rest would answer the next question.
    async confirm(question, proposal) {
      const message = `${question} [${proposal ? "Y/n" : "y/N"}]`;
      const validate = (typed = ""): string | undefined =>
        /^(y|yes|n|no|)$/i.test(typed.trim()) ? undefined : "Type y or n.";
      const answer = answered<string>(await prompts.text({ ...terminal, message, validate })).trim();
      return answer === "" ? proposal : /^y/i.test(answer);
    },
    edit: async (message, initialValue) =>
      answered<string>(await prompts.text({ ...terminal, message, initialValue })).trim(),
    askSecret: async (message) => answered<string>(await prompts.password({ ...terminal, message })).trim(),
  };
}
