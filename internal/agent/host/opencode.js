// Written by evt setup, which will replace any change. evt setup --remove deletes it.
// When a session goes idle, this has evt wait for the session's jobs, and gives the model their verdicts.
import { spawn } from "node:child_process";

const evt = "EVT_PROGRAM";

export const EvtPlugin = async ({ client, directory }) => {
  const warn = (message) => client.tui.showToast({ body: { message, variant: "error" } }).catch(() => {});

  // Runs the hook, and passes its answer to take. Closing the hook's input says that the answer has arrived.
  const hook = (event, sessionID, take, more) =>
    new Promise((resolve) => {
      const child = spawn(evt, ["hook", "opencode"]);
      let output = "";
      child.on("error", (error) => resolve(warn(`evt: ${error.message}`)));
      child.on("close", resolve);
      child.stdin.on("error", () => {});
      child.stderr.setEncoding("utf8").on("data", warn);
      child.stdout.setEncoding("utf8").on("data", async (text) => {
        output += text;
        if (!output.endsWith("\n")) return;
        try {
          await take(JSON.parse(output));
          child.stdin.end();
        } catch (error) {
          child.kill();
          warn(`evt: ${error.message}`);
        }
      });
      child.stdin.write(JSON.stringify({ hook_event_name: event, session_id: sessionID, cwd: directory, ...more }));
    });

  // The agent and model that the user chose for each session, which a wake-up must keep.
  const choices = new Map();
  // Nobody reads what a subagent says after it has returned, so its jobs belong to its parent.
  const parents = new Map();
  const ownerOf = (id) => (parents.has(id) ? ownerOf(parents.get(id)) : id);

  const wake = (id, text) =>
    client.session.promptAsync({
      path: { id },
      body: { ...choices.get(id), parts: [{ type: "text", text }] },
      throwOnError: true,
    });

  return {
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.EVT_OPENCODE_SESSION_ID = ownerOf(sessionID);
      if (parents.has(sessionID)) env.EVT_OPENCODE_SUBAGENT = "1";
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const isFirst = !choices.has(sessionID);
      choices.set(sessionID, { agent: message.agent, model: message.model });
      const prompt = parts.find((part) => part.type === "text");
      if (!prompt || parents.has(sessionID)) return;
      const typed = prompt.text;
      const add = (answer) => (prompt.text += `\n\n${answer.hookSpecificOutput.additionalContext}`);
      if (isFirst) await hook("SessionStart", sessionID, add);
      await hook("UserPromptSubmit", sessionID, add, { prompt: typed });
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash") return;
      const expose = (answer) => (args.command = answer.hookSpecificOutput.updatedInput.command);
      await hook("PreToolUse", sessionID, expose, { tool_input: args });
    },
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      if (tool !== "bash" || !result.metadata?.truncated) return;
      const { exit, outputPath } = result.metadata;
      const add = (answer) => (result.output += `\n\n${answer.hookSpecificOutput.additionalContext}`);
      await hook("PostToolUse", ownerOf(sessionID), add, { tool_response: { exit, outputPath } });
    },
    "experimental.session.compacting": ({ sessionID }, { context }) =>
      hook("SessionStart", sessionID, (answer) => context.push(answer.hookSpecificOutput.additionalContext)),
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.idle" && !parents.has(properties.sessionID)) {
        hook("Stop", properties.sessionID, (answer) => wake(properties.sessionID, answer.reason));
      } else if (type === "session.deleted") {
        hook("SessionEnd", properties.info.id, () => {});
      }
    },
  };
};
