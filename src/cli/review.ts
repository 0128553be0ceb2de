import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { renderReviewJson, renderReviewText } from "../report/merge-order/render-terminal.ts";
import { previewReview } from "../run/preview.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("review")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--json", "print the plan as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; json?: boolean }>();
  const { env } = process;
  const config = loadConfig({ file: flags.config, repos: command.args, env, cwd: process.cwd() });
  const log = stderrLog();
  const shutdown = watchForShutdown(log);
  const options = { config, paths: pathsFor(env), env, secrets, log, now: Date.now, skipWaits: false, ...shutdown };
  try {
    const review = await previewReview(options);
    if (shutdown.signal.aborted) return 130;
    if (flags.json) printJson(renderReviewJson(review));
    else print(renderReviewText(review));
    return review.failures.length > 0 ? 1 : 0;
  } catch (error) {
    if (shutdown.signal.aborted) return 130;
    throw error;
  }
}
