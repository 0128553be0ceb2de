import type { CommandModule } from "./run-command.ts";

interface CommandEntry {
  summary: string;
  load(): Promise<CommandModule>;
}

const RUN = "Work through the ready issues and open pull requests, then post the digest";
const PRD = "Turn a spec into a PRD, check one, or file its stories as issues";

function steering(name: "resume" | "toggle" | "stop"): CommandEntry["load"] {
  return async () => (await import("./pause.ts")).commandWithoutFlags(name);
}

/** Each command is loaded only when it runs, so that a quick one does not pay for the others' libraries. */
export const COMMANDS: ReadonlyMap<string, CommandEntry> = new Map<string, CommandEntry>([
  ["run", { summary: RUN, load: () => import("./run.ts") }],
  ["daemon", { summary: "Stay running, and pick up work within seconds", load: () => import("./daemon.ts") }],
  ["status", { summary: "Show what is running, queued and waiting for you", load: () => import("./status.ts") }],
  ["why", { summary: "Say why an issue is, or is not, being worked on", load: () => import("./why.ts") }],
  ["logs", { summary: "Show what the agent did, or follow it live", load: () => import("./logs.ts") }],
  ["pause", { summary: "Start nothing new; the running job finishes", load: () => import("./pause.ts") }],
  ["resume", { summary: "End a pause", load: steering("resume") }],
  ["toggle", { summary: "Pause or resume, for a click on a status bar", load: steering("toggle") }],
  ["stop", { summary: "Interrupt the running job, keep its work, and pause", load: steering("stop") }],
  ["review", { summary: "Show what to answer and merge, in what order", load: () => import("./review.ts") }],
  ["stats", { summary: "Show what ralph's pull requests came to, and cost", load: () => import("./stats.ts") }],
  ["usage", { summary: "Show Claude usage against ralph's limits", load: () => import("./usage.ts") }],
  ["init", { summary: "Write a config, and prepare the repos", load: () => import("./init.ts") }],
  ["login", { summary: "Give ralph a Claude login of its own", load: () => import("./login.ts") }],
  ["doctor", { summary: "Check the set-up, and say how to mend it", load: () => import("./doctor.ts") }],
  ["install", { summary: "Have systemd run ralph", load: () => import("./install.ts") }],
  ["uninstall", { summary: "Remove the systemd units, and keep the data", load: () => import("./uninstall.ts") }],
  ["loop", { summary: "Repeat one prompt in this checkout until it is done", load: () => import("./loop.ts") }],
  ["prd", { summary: PRD, load: () => import("./prd.ts") }],
  ["hook", { summary: "What the Claude Code plugin runs", load: () => import("./hook.ts") }],
  ["history", { summary: "Show past loops", load: () => import("./history.ts") }],
]);
