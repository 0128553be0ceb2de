#!/bin/sh
# Runs `ralph hook EVENT` for Claude Code.
event=$1
case $event in start | cancel) typed=yes ;; *) typed= ;; esac

# Nearly every stop is outside a loop, and need not wait for Node to start.
if [ -z "$typed" ] && [ ! -e "$CLAUDE_PROJECT_DIR/.claude/ralph-loop.local.md" ]; then exit 0; fi

# Loaded from ralph's own folder, the plugin uses that ralph. An installed plugin is a copy, and looks on PATH.
# Other tools are called ralph too, and would take "hook start" for a prompt: ours has the plugin beside it.
for launcher in "$CLAUDE_PLUGIN_ROOT/../bin/ralph.js" "$(readlink -f "$(command -v ralph)" 2>/dev/null)"; do
  if [ -f "${launcher%/*}/../plugin/hooks/run.sh" ] && [ -f "$launcher" ]; then
    node "$launcher" hook "$event" && exit 0
    ran=yes
    break
  fi
done
[ -n "$ran" ] || echo "The ralph plugin needs the ralph command, from the package ralph-nightly, first on PATH." >&2

# 2 means "refuse". That is right for a command that could not run, but would keep a session from ever stopping.
if [ -z "$typed" ]; then exit 1; fi
exit 2
