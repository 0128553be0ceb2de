import leven from "leven";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";

const ALIASES = ["opus", "sonnet", "haiku", "fable", "opusplan", "best", "default"];

/** The name to give Claude Code. Only the service knows which full names exist, so those are checked for shape. */
export function parseModel(written: string, env: Environment): string {
  const name = written.trim();
  const stem = name.toLowerCase().replace(/\[1m\]$/, "");
  if (ALIASES.includes(stem)) return name.toLowerCase();
  if (/^(arn:\S+|(\w\S*)?claude-\S+)$/.test(stem) || (name && name === env.ANTHROPIC_MODEL)) return name;
  const nearest = ALIASES.find((alias) => leven(alias, stem) <= 2);
  throw new UserError(`${JSON.stringify(written)} is not a Claude model.`, {
    hint: nearest
      ? `Did you mean: --model ${nearest}`
      : "Use opus, sonnet, haiku or a full name that starts with claude-. For a gateway's own model, set ANTHROPIC_MODEL to it too.",
  });
}
