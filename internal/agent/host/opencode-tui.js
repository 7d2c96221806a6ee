// Written by evt setup, which will replace any change. evt setup --remove deletes it.
// Only the terminal's side of opencode sees /new. This tells evt, which then does not wake the session that was left.
import { spawn } from "node:child_process";

const evt = "EVT_PROGRAM";

export default {
  id: "evt",
  tui: async (api) => {
    let shown;
    const look = setInterval(() => {
      const { name, params } = api.route.current;
      if (name === "session") shown = params.sessionID;
      if (name !== "home" || !shown) return;
      const child = spawn(evt, ["hook", "opencode"], { stdio: ["pipe", "ignore", "ignore"] });
      child.on("error", () => {});
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name: "SessionEnd", session_id: shown }));
      shown = undefined;
    }, 250);
    api.lifecycle.onDispose(() => clearInterval(look));
  },
};
