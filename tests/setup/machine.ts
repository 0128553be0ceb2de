import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { LAUNCHER } from "../support/ralph-command.ts";

/** `systemctl --user`, as far as ralph uses it. A unit's state is a file in enabled/ or active/. */
const SYSTEMCTL = `
[ -e "$STATE/down" ] && { echo "Failed to connect to bus: No medium found" >&2; exit 1; }
[ "$1" = --user ] || exit 64
verb=$2; shift 2
case $verb in
  show-environment) cat "$STATE/environment"; exit ;;
  daemon-reload) ls "$HOME/.config/systemd/user" >"$STATE/loaded"; exit ;;
  show) [ -e "$STATE/active/$2" ] && echo ActiveState=active || echo ActiveState=inactive
        [ -e "$STATE/enabled/$2" ] && echo UnitFileState=enabled || echo UnitFileState=disabled; exit ;;
esac
[ "$1" = --now ] && { verb="$verb-now"; shift; }
for unit; do
  grep -qx "$unit" "$STATE/loaded" || { echo "Unit $unit not loaded." >&2; exit 5; }
  case $verb in
    enable) : >"$STATE/enabled/$unit" ;;
    start) : >"$STATE/active/$unit" ;;
    disable) rm -f "$STATE/enabled/$unit" ;;
    stop) rm -f "$STATE/active/$unit" ;;
    disable-now) rm -f "$STATE/enabled/$unit" "$STATE/active/$unit" ;;
    try-restart) [ ! -e "$STATE/active/$unit" ] || : >"$STATE/restarted/$unit" ;;
    *) echo "Unknown command verb $verb." >&2; exit 1 ;;
  esac
done`;

export function put(file: string, text: string, mode = 0o644): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
  return file;
}

/** Puts a shell script first on ralph's PATH. */
export function addProgram({ dir, ralph }, name: string, script: string, folder = "bin"): string {
  if (!ralph.env.PATH.split(":").includes(join(dir, folder))) ralph.env.PATH = `${join(dir, folder)}:${ralph.env.PATH}`;
  return put(join(dir, folder, name), `#!/bin/sh\n${script}\n`, 0o755);
}

/** Stands in for the user's systemd manager, so that no test reaches the real one. */
export function addSystemd(scene, { linger = "yes" } = {}) {
  const state = join(scene.dir, "systemd");
  for (const name of ["enabled", "active", "restarted"]) mkdirSync(join(state, name), { recursive: true });
  put(join(state, "environment"), `HOME=${scene.home}\nPATH=/usr/bin\nGREETING=$'good evening'\n`);
  addProgram(scene, "systemctl", `STATE='${state}'${SYSTEMCTL}`);
  addProgram(scene, "loginctl", `echo ${linger}`);
  addProgram(scene, "gh", "exit 1");
  const folder = join(scene.home, ".config/systemd/user");
  return {
    folder,
    list: (name: "enabled" | "active" | "restarted") => readdirSync(join(state, name)).sort(),
    files: () => (existsSync(folder) ? readdirSync(folder).sort() : []),
    unit: (name: string) => readFileSync(join(folder, name), "utf8"),
    goesDown: () => put(join(state, "down"), ""),
  };
}

/** What `ralph init` and `ralph login` leave behind, so that nothing depends on the shell's variables. */
export function storeCredentials({ home, ralph, model }): void {
  ralph.configure({ github: { token_file: put(join(home, ".config/ralph/token"), "token-owner\n", 0o600) } });
  model.storeLogin(join(ralph.state, "claude"));
  delete ralph.env.GH_TOKEN;
  delete ralph.env.CLAUDE_CODE_OAUTH_TOKEN;
}

/** The checks by name. Of two with one name, the later. */
export async function consultDoctor(ralph, code: number, ...flags: string[]) {
  const { checks } = JSON.parse((await ralph.exitsWith(code, "doctor", "--json", ...flags)).stdout);
  return Object.fromEntries(checks.map((check) => [check.name, check]));
}

/** Runs ralph in a real terminal, and types each answer once its question has appeared. */
export async function converse({ ralph, home }, args: string, answers: [question: string, keys: string][]) {
  const command = `stty cols 200 rows 50; exec '${process.execPath}' '${LAUNCHER}' ${args}`;
  const child = spawn("script", ["-qec", command, "/dev/null"], { cwd: home, env: ralph.env });
  onTestFinished(() => void child.kill());
  let [screen, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
    if (!answers[0] || !screen.includes(answers[0][0], seen)) return;
    seen = screen.length;
    child.stdin.write(answers.shift()[1]);
  });
  const [code] = await once(child, "close");
  return { code, screen };
}
