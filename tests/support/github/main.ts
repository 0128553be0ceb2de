import { parseArgs } from "node:util";
import { startStandIn } from "./standin.ts";

function folderToUse(): string {
  try {
    const { dir } = parseArgs({ options: { dir: { type: "string" } } }).values;
    if (dir) return dir;
  } catch (error) {
    console.error((error as Error).message);
  }
  console.error("Usage: npm run -s standin -- --dir DIR\nDIR gets the bare repositories.");
  process.exit(2);
}

const standIn = await startStandIn({ dir: folderToUse() });
console.log(JSON.stringify({ api_url: standIn.apiUrl }));
setInterval(() => {
  for (const problem of standIn.problems.splice(0)) console.error(problem);
}, 1000);
