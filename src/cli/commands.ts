export interface CommandEntry {
  summary: string;
  /** `main` takes the arguments after the command's name, and returns the exit code. */
  load(): Promise<{ main(argv: string[]): Promise<number> }>;
}

/** Each command is loaded only when it runs, so that a quick one does not pay for the others' libraries. */
export const COMMANDS: ReadonlyMap<string, CommandEntry> = new Map<string, CommandEntry>([
  [
    "run",
    {
      summary: "Work through the ready issues and open pull requests, then post the digest",
      load: () => import("./run.ts"),
    },
  ],
  ["usage", { summary: "Show Claude usage against ralph's limits", load: () => import("./usage.ts") }],
  ["loop", { summary: "Repeat one prompt in this checkout until it is done", load: () => import("./loop.ts") }],
  ["history", { summary: "Show past loops", load: () => import("./history.ts") }],
]);
