import { Command } from "commander";
import { parseReference, type Reference } from "../config/repo-name.ts";
import { UserError } from "../system/user-error.ts";

/** A parser for one command. Its mistakes become a UserError, and --help ends the command with 0. */
export function commandLine(name: string): Command {
  return new Command(`ralph ${name}`)
    .option("--config <file>", "the config file, in place of $RALPH_CONFIG or ~/.config/ralph/config.yaml")
    .configureOutput({ outputError: () => {} })
    .exitOverride((error) => {
      if (error.exitCode === 0) throw error;
      const [problem = "", suggestion] = error.message.replace(/^error: /, "").split("\n");
      throw new UserError(problem.replace(/\.?$/, "."), {
        hint: suggestion?.replace(/^\((.*)\)$/, "$1") ?? `For its options, run: ralph ${name} --help`,
      });
    });
}

/** The issue or pull request that an argument names. */
export function requireReference(text: string): Reference {
  const reference = parseReference(text);
  if (reference) return reference;
  throw new UserError(`${JSON.stringify(text)} is not an issue or a pull request.`, {
    hint: "Write it as owner/repo#N, such as acme/app#12, or give its URL.",
  });
}
