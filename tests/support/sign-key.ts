import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Makes an ssh key, names it in the config, and returns its file. */
export function makesSignKey({ home, ralph }) {
  const key = join(home, "signing key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  ralph.configure({ github: { sign_key: key } });
  return key;
}
