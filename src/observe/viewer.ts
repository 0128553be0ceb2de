import type { GitHub } from "../github/client.ts";
import { canWrite } from "../github/connections.ts";
import type { Listing } from "../github/poll.ts";
import { readPulls } from "../github/pulls.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import { isOwnLogin, type Viewer } from "../model/viewer.ts";
import { parseKey } from "../posts/post.ts";
import { hasLogins, readViewer, saveLogin } from "../store/logins.ts";
import type { Store } from "../store/records.ts";

type RepoListing = Pick<Listing, "id" | "name" | "login" | "pulls">;

/** Who ralph is in a repo, now and before. It stores the token's login, so that a later token finds it. */
export async function loadViewer(github: GitHub, store: Store, repo: RepoListing): Promise<Viewer> {
  // Only once. A ralph that turns up later under an unknown login is someone else's.
  const earlier = hasLogins(store, repo.id) ? [] : await listEarlierLogins(github, repo);
  for (const login of [...earlier, repo.login]) saveLogin(store, repo.id, login);
  return readViewer(store, repo.id, repo.login);
}

/** For a new or lost database: the accounts with write access under which ralph wrote an open pull request. */
async function listEarlierLogins(github: GitHub, { name, login, pulls }: RepoListing): Promise<string[]> {
  const others = pulls.filter(
    (pull) => !pull.isCrossRepository && issueOfBranch(pull.branch) && !isOwnLogin(pull.author, { login, earlier: [] }),
  );
  const { items, failures } = await readPulls(
    github,
    others.map(({ id }) => id),
  );
  const outage = failures.find(({ wasAnswered }) => !wasAnswered);
  if (outage) throw outage.error;
  const logins: string[] = [];
  for (const pull of items) {
    const { author } = pull;
    if (author && parseKey(pull, { login: author, earlier: [] }) && (await canWrite(github, name, author)))
      logins.push(author);
  }
  return logins;
}
