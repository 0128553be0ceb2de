import type { Config } from "../../config/config.ts";
import { sameName } from "../../config/repo-name.ts";

type Lists<T> = { [Key in keyof T]: readonly { repo: string }[] };

/** A run on some of the repos says nothing new about the others, so each list keeps what it last had of those. */
export function withUnnamed<T extends Lists<T>>(fresh: T, earlier: T | null, { unnamed }: Pick<Config, "unnamed">): T {
  const isUnnamed = ({ repo }: { repo: string }): boolean => unnamed.some((name) => sameName(name, repo));
  const joined = { ...fresh };
  for (const key in fresh)
    Object.assign(joined, { [key]: [...fresh[key], ...(earlier?.[key].filter(isUnnamed) ?? [])] });
  return joined;
}
