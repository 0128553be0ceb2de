/** Only what a subcommand uses is loaded: `check` needs neither GitHub nor Claude. */
export async function main(argv: string[]): Promise<number> {
  const at = argv[0] === "--config" ? 2 : argv[0]?.startsWith("--config=") ? 1 : 0;
  const rest = argv.toSpliced(at, 1);
  if (argv[at] === "check") return (await import("./prd-check.ts")).main(rest);
  if (argv[at] === "issues") return (await import("./prd-issues.ts")).main(rest);
  return (await import("./prd-draft.ts")).main(argv);
}
