import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { write } from "../workspace/world.ts";

export const REGISTRY_TOKEN = "made-up-registry-token-42";

/** Commits an npm project whose one dependency is in a private registry on loopback, and writes the owner's .npmrc. */
export async function privateNpmProject(world) {
  const manifest = { name: "answer", version: "1.0.0" };
  write(world.root, { "package/package.json": JSON.stringify(manifest), "package/index.js": "module.exports = 42;" });
  world.shell(world.root, "tar czf answer.tgz package");
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Bearer ${REGISTRY_TOKEN}`) return response.writeHead(401).end();
    response.end(readFileSync(join(world.root, "answer.tgz")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `//127.0.0.1:${server.address().port}/`;
  write(world.home, { ".npmrc": `${host}:_authToken=\${NPM_TOKEN}\n` });
  const app = { name: "app", dependencies: { answer: "1.0.0" } };
  const packages = { "": app, "node_modules/answer": { version: "1.0.0", resolved: `http:${host}answer.tgz` } };
  world.commit({
    ".npmrc": `registry=http:${host}\naudit=false\nfund=false\nupdate-notifier=false\n`,
    "package.json": JSON.stringify({ ...app, scripts: { test: "node -p 'require(`answer`)'" } }),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });
  return { server, setup: { read: [join(world.home, ".npmrc")], env: { NPM_TOKEN: REGISTRY_TOKEN } } };
}
