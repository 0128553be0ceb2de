import { mkdirSync } from "node:fs";
import { agentDriver } from "../agent/agent.ts";
import type { ProcessContext } from "../config/context.ts";
import { openExistingStore } from "../store/database.ts";
import { loginEnd } from "../store/progress.ts";
import { forgetTrouble } from "../usage/gate.ts";
import { withScratch } from "./scratch.ts";

/** Gives ralph a login of its own, opens a gate that the old one had closed, and ends the warning about it. */
export async function logIn(context: ProcessContext): Promise<void> {
  await withScratch(context.paths, ({ workspaces }) => {
    mkdirSync(workspaces);
    return agentDriver.signIn(context, workspaces);
  });
  const store = openExistingStore(context.paths, context.now());
  if (!store) return;
  forgetTrouble(store);
  loginEnd.write(store, null);
  store.close();
}
