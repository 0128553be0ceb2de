import * as z from "zod";
import type { GitHub } from "../github/client.ts";
import { canWrite } from "../github/connections.ts";
import type { Listing } from "../github/poll.ts";
import { readPulls } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import { isOwnLogin, type Viewer } from "../model/viewer.ts";
import { parseKey } from "../posts/post.ts";
import { readViewer, saveLogin } from "../store/logins.ts";
import { type Store, StoredRecord } from "../store/records.ts";

/** By repo id: someone else's open pull requests on ralph/* branches, which were found not to be ralph's. */
const foreignPulls = new StoredRecord("foreign-pulls", "cache", z.array(z.string()));

/**
 * Who ralph is in a repo, now and before. The store remembers each login. A login that it lacks, as after a lost database,
 * is recognised by an open pull request that ralph wrote under it, provided that the account has write access.
 */
export async function loadViewer(
  github: GitHub,
  store: Store,
  { id, name, login, pulls }: Pick<Listing, "id" | "name" | "login" | "pulls">,
): Promise<Viewer> {
  saveLogin(store, id, login);
  const known = readViewer(store, id, login);
  const others = pulls
    .filter((pull) => !pull.isCrossRepository && issueOfBranch(pull.branch) && !isOwnLogin(pull.author, known))
    .map((pull) => pull.id);
  const checked = foreignPulls.of(id).read(store) ?? [];
  const unchecked = others.filter((pullId) => !checked.includes(pullId));
  const { items, failures } = await readPulls(github, unchecked);
  const outage = failures.find(({ wasAnswered }) => !wasAnswered);
  if (outage) throw outage.error;
  for (const pull of items) {
    const { author } = pull;
    if (author && parseKey(pull, { login: author, earlier: [] }) && (await canWrite(github, name, author)))
      saveLogin(store, id, author);
  }
  const foreign = others.filter((pullId) => !failures.some((failure) => failure.id === pullId));
  foreignPulls.of(id).write(store, foreign.length > 0 ? foreign : null);
  return readViewer(store, id, login);
}
