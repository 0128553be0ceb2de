import { renderPlan, renderPlanJson } from "../plan/render-plan.ts";
import { previewRun } from "../run/preview.ts";
import { renderRun, renderRunJson } from "../run/render-run.ts";
import { performRun } from "../run/run.ts";
import { commandLine } from "./arguments.ts";
import { alertingOnFailure, configSource, startProcess, unlessStopped, withConfig } from "./context.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("run")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--now", "skip the window and waiting periods, but never the usage gate")
    .option("--dry-run", "print the plan and its reasons, and change nothing")
    .option("--json", "print the result as JSON")
    .parse(argv, { from: "user" });
  const { now: skipWaits = false, dryRun, json } = command.opts<{ now?: boolean; dryRun?: boolean; json?: boolean }>();
  const [base, source] = [startProcess(), configSource(command, command.args)];
  const context = dryRun
    ? withConfig(base, source)
    : await alertingOnFailure(source, base, () => withConfig(base, source));
  return unlessStopped(context, async () => {
    if (dryRun) {
      const plan = await previewRun(context, skipWaits);
      print(json ? JSON.stringify(renderPlanJson(plan)) : renderPlan(plan));
      return 0;
    }
    const result = await performRun(context, { skipWaits });
    print(json ? JSON.stringify(renderRunJson(result)) : renderRun(result));
    if (result.ended === "stopped") return 130;
    return result.failed ? 1 : 0;
  });
}
