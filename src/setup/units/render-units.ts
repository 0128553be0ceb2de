import type { ScheduleConfig } from "../../config/config.ts";
import type { Hours } from "../../config/wall-clock.ts";

export const TARGET = "ralph.target";
export const RUN = "ralph-run.service";
export const DAEMON = "ralph-daemon.service";
export const TIMERS = ["ralph-night.timer", "ralph-poll.timer"] as const;
export const UNITS = [TARGET, RUN, DAEMON, ...TIMERS] as const;

export type UnitName = (typeof UNITS)[number];
export type Units = Record<UnitName, string>;

/** Tells ralph's files from any that the owner wrote under the same names. */
export const HEADER = "# Written by `ralph install`, which overwrites it. For changes, use: systemctl --user edit";

/** How a service starts ralph. Every path is absolute. */
interface Launch {
  node: string;
  script: string;
  configFile: string;
  variables: Record<string, string>;
  /** For the secrets that a unit must not hold. It need not exist. */
  environmentFile: string;
}

/** The shipped units with this machine's values. Without a `zone`, the hours are the machine's. */
export function renderUnits(shipped: Units, launch: Launch, schedule: ScheduleConfig, zone: string | null): Units {
  const service = (command: string): Record<string, string[]> => ({
    ExecStart: [renderCommand(launch.node, [launch.script, command, "--config", launch.configFile])],
    Environment: Object.entries({ RALPH_LOG_FORMAT: "text", ...launch.variables }).map(([name, value]) =>
      quote(`${name}=${value}`),
    ),
    // This setting takes no quotes, and is a glob.
    EnvironmentFile: [`-${launch.environmentFile.replaceAll("%", "%%").replace(/[\\*?[]/g, "\\$&")}`],
  });
  const settings: Record<UnitName, Record<string, string[]>> = {
    [TARGET]: {},
    [RUN]: service("run"),
    [DAEMON]: service("daemon"),
    "ralph-night.timer": { OnCalendar: openings(schedule).map((time) => (zone ? `${time} ${zone}` : time)) },
    "ralph-poll.timer": { OnUnitInactiveSec: [`${Math.round(schedule.poll / 1000)}s`] },
  };
  const entries = UNITS.map((name) => [name, `${HEADER} ${name}\n${fill(shipped[name], settings[name])}`]);
  return Object.fromEntries(entries) as Units;
}

function fill(text: string, settings: Record<string, string[]>): string {
  return text.replace(
    /^(\w+)=.*$/gm,
    (line, key: string) => settings[key]?.map((value) => `${key}=${value}`).join("\n") ?? line,
  );
}

function openings({ weekdays, weekends }: ScheduleConfig): string[] {
  const opening = (days: string, hours: Hours): string[] =>
    hours.kind === "never" ? [] : [`${days} ${clock(hours.kind === "range" ? hours.start : 0)}`];
  const times = [...opening("Mon..Fri", weekdays), ...opening("Sat,Sun", weekends)];
  // systemd refuses a timer with no time. Such a run finds the window closed, and sees to feedback only.
  return times.length > 0 ? times : ["18:00"];
}

function clock(minutes: number): string {
  return new Date(minutes * 60_000).toISOString().slice(11, 16);
}

/** systemd expands `$` in arguments but not in the program's path, and refuses a path that has a quote in it. */
function renderCommand(program: string, args: string[]): string {
  if (/['"\\\p{Cc}]/u.test(program)) return renderCommand("/usr/bin/env", [program, ...args]);
  return [program, ...args.map((arg) => arg.replaceAll("$", () => "$$"))].map(quote).join(" ");
}

function quote(word: string): string {
  const escaped = word
    .replaceAll("%", "%%")
    .replace(/["\\]/g, "\\$&")
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `"${escaped}"`;
}
