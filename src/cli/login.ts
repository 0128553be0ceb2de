import { logIn } from "../setup/login.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, unlessStopped, withConfig } from "./context.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const context = withConfig(startProcess(), configSource(commandLine("login").parse(argv, { from: "user" })));
  return unlessStopped(context, async () => {
    await logIn(context);
    print(`ralph has a Claude login of its own, in ${context.paths.claudeLogin}. Yours is untouched.`);
    return 0;
  });
}
