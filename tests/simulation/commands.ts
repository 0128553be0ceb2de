// The owner's `setup`, `verify` and usage commands. The first two write down what really ran on which commit.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export type Commands = ReturnType<typeof createCommands>;
export type CommandRun = { command: "setup" | "verify"; sha: string; passed: boolean };

/** `verify` fails on a commit that has this file. */
export const BROKEN = "broken.txt";

/** What the next runs of a command meet, in order. `down` stays until the list is replaced. */
type Luck = "fine" | "fails" | "down";

const script = (folder: string, command: string, test: string) => `
read -r luck rest < ${folder}/${command}.luck
[ "$luck" = down ] || [ -z "$luck" ] || echo "$rest" > ${folder}/${command}.luck
if [ "\${luck:-fine}" = fine ] && ${test}; then code=0; else code=1; echo "${command} has failed"; fi
echo "${command} $(git rev-parse HEAD) $code" >> ${folder}/runs
exit $code
`;

/** One repo's commands. The sandbox must let them write to `folder`. */
export function createCommands(folder: string) {
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  mkdirSync(folder, { recursive: true });
  write("setup.sh", script(folder, "setup", "true"));
  write("verify.sh", script(folder, "verify", `[ ! -e ${BROKEN} ]`));
  for (const name of ["runs", "setup.luck", "verify.luck"]) write(name, "");
  return {
    setup: `. ${folder}/setup.sh`,
    verify: `. ${folder}/verify.sh`,
    setLuck: (command: CommandRun["command"], luck: Luck[]) => write(`${command}.luck`, `${luck.join(" ")}\n`),
    /** Oldest first. */
    listRuns: () =>
      [...readFileSync(join(folder, "runs"), "utf8").matchAll(/^(\w+) (\w{40}) (\d)$/gm)].map(
        ([, command, sha, code]) => ({ command, sha, passed: code === "0" }) as CommandRun,
      ),
  };
}

export function createUsage(file: string) {
  const setGate = (state: "open" | "closed") =>
    writeFileSync(file, JSON.stringify({ week: { percent: 20 }, five_hour: { percent: state === "open" ? 5 : 99 } }));
  setGate("open");
  return { command: `cat ${file}`, setGate };
}
