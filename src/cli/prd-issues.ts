import type { GitHub } from "../github/client.ts";
import { connect } from "../github/connections.ts";
import { GitHubError } from "../github/errors.ts";
import type { Listing } from "../github/poll.ts";
import { refusedToken } from "../github/token.ts";
import { ensureIssues, readDestination, readFiledIssues } from "../loop/prd/file-issues.ts";
import { planIssues, renderOrderWarnings, renderStep } from "../loop/prd/plan-issues.ts";
import { planEncodingWarnings } from "../loop/prd/plan-warnings.ts";
import type { Prd } from "../loop/prd/prd.ts";
import { readPrd } from "../loop/prd/prd-file.ts";
import { UserError } from "../system/user-error.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, withConfig } from "./context.ts";
import { print } from "./terminal.ts";

interface Flags {
  config?: string;
  ready?: boolean;
  parallel?: boolean;
  dryRun?: boolean;
}

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("prd issues")
    .description("File one issue for each open story. Repeating it files nothing twice")
    .argument("<file>", "a JSON PRD or a Markdown task file")
    .argument("<repo>", "owner/repo")
    .option("--ready", "release them to the night, also those filed earlier")
    .option("--parallel", "wait only for a story's stated dependencies, not for the story before it")
    .option("--dry-run", "print what would be filed, and change nothing")
    .parse(argv, { from: "user" });
  const flags = command.opts<Flags>();
  const [file, typed] = command.processedArgs as [string, string];
  const { prd } = readPrd(file);
  // Ctrl+C may end this at any point: the next call finds what was filed.
  const context = withConfig(startProcess("exit"), configSource(command, [typed]));
  const { config, log } = context;
  for (const { message } of planEncodingWarnings(prd)) log.warn(message);
  const repo = config.repos[0]?.name ?? typed;
  const connection = (await connect(context))(repo);
  try {
    await handOver(prd, connection.github, await readDestination(connection.github, repo, config.labels), flags);
    return 0;
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    if (error.status === 401) throw refusedToken(connection);
    throw new UserError(error.message, {
      hint: "Run the same command again. It files only what is missing.",
      exitCode: 1,
    });
  }
}

async function handOver(
  prd: Prd,
  github: GitHub,
  to: Listing,
  { ready, parallel = false, dryRun }: Flags,
): Promise<void> {
  const steps = planIssues(prd, await readFiledIssues(github, to), {
    parallel,
    release: ready ? to.labels.backlog : null,
  });
  if (steps.length === 0) return print("No story is open, so there is nothing to file.");
  const label = ready ? "ready" : "backlog";
  if (dryRun) {
    const numbers = new Map(steps.flatMap(({ story, filed }) => (filed ? [[story, filed.number] as const] : [])));
    for (const step of steps) print(renderStep(step, numbers, "planned"));
    return print(`Nothing was changed. New issues in ${to.name} would be labelled ${to.labels[label]}.`);
  }
  const numbers = await ensureIssues(github, to, {
    prd,
    steps,
    label,
    onStep: (step, soFar) => print(renderStep(step, soFar, "done")),
  });
  for (const warning of renderOrderWarnings(steps, numbers)) print(warning);
  if (!ready && steps.some(({ action }) => action === "file")) {
    print(`To release them, label them ${to.labels.ready} at ${to.url}/issues, or repeat this with --ready.`);
  }
}
