import { renderReviewJson, renderReviewText } from "../report/merge-order/render-terminal.ts";
import { previewReview } from "../run/preview.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, unlessStopped, withConfig } from "./context.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("review")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--json", "print the plan as JSON")
    .parse(argv, { from: "user" });
  const context = withConfig(startProcess(), configSource(command, command.args));
  return unlessStopped(context, async () => {
    const review = await previewReview(context);
    context.signal.throwIfAborted();
    if (command.opts<{ json?: boolean }>().json) printJson(renderReviewJson(review));
    else print(renderReviewText(review));
    return review.failures.length > 0 ? 1 : 0;
  });
}
