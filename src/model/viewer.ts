import { sameName } from "../config/repo-name.ts";
import type { Login } from "../github/shapes.ts";

/** Who ralph is in a repo. What it wrote under an earlier login stays its own when the token changes. */
export interface Viewer {
  /** The token's account. */
  login: string;
  earlier: readonly string[];
}

export function isOwnLogin(author: Login, { login, earlier }: Viewer): boolean {
  return author !== null && [login, ...earlier].some((own) => sameName(own, author));
}
