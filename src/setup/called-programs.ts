import type { RepoConfig } from "../config/config.ts";

/** The first word of each part of the repo's commands, where that is a plain name. */
export function listCalledPrograms({ setup, start, verify }: RepoConfig): string[] {
  const parts = [setup, start, verify].flatMap((command) => command?.split(/[;&|\n]+/) ?? []);
  return parts.flatMap((part) => /^\s*(?:\w+=\S*\s+)*([\w.+-]+)(?:\s|$)/.exec(part)?.[1] ?? []);
}
