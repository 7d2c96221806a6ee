// Written by evt setup, which will replace any change. evt setup --remove deletes it.
// When a run ends, this has evt wait for the session's jobs, and gives the model their verdicts.
import { spawn } from "node:child_process";

const evt = "EVT_PROGRAM";

export default function (pi) {
  // Runs the hook, and sends the model its answer. Closing the hook's input says that the answer has arrived.
  const hook = (event, ctx, options) =>
    new Promise((resolve) => {
      const { hasUI, ui } = ctx;
      const warn = (message) => (hasUI ? ui.notify(message, "error") : console.error(message));
      const child = spawn(evt, ["hook", "pi"]);
      let output = "";
      child.on("error", (error) => resolve(warn(`evt: ${error.message}`)));
      child.on("close", () => resolve());
      child.stdin.on("error", () => {});
      child.stderr.setEncoding("utf8").on("data", warn);
      child.stdout.setEncoding("utf8").on("data", (text) => {
        output += text;
        if (!output.endsWith("\n")) return;
        try {
          const answer = JSON.parse(output);
          const content = answer.reason ?? answer.hookSpecificOutput.additionalContext;
          pi.sendMessage({ customType: "evt", content, display: true }, options);
          child.stdin.end();
        } catch {
          // The session has been replaced. The verdict stays unreported.
          child.kill();
        }
      });
      const session = ctx.sessionManager.getSessionId();
      child.stdin.write(JSON.stringify({ hook_event_name: event, session_id: session, cwd: ctx.cwd, headless: !hasUI }));
    });

  pi.on("session_start", (_, ctx) => hook("SessionStart", ctx));
  pi.on("session_compact", (_, ctx) => hook("SessionStart", ctx));
  pi.on("session_shutdown", (_, ctx) => hook("SessionEnd", ctx));
  pi.on("agent_end", async (_, ctx) => {
    const waiting = hook("Stop", ctx, { triggerTurn: true, deliverAs: "followUp" });
    // With no UI, pi exits as soon as this returns.
    if (!ctx.hasUI) await waiting;
  });
}
