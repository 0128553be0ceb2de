import { Command } from "commander";
import { UserError } from "../process/user-error.ts";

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
