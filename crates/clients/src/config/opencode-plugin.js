// Written by `toolbang init`, which overwrites any change. It does nothing where toolbang is not installed.
import { spawnSync } from "node:child_process";

const GUARD = "toolbang guard";
const PREFIX = "toolbang_";

/** @typedef {{ decision?: string, reason?: string, command?: string, note?: string, unasked?: string[] }} Answer */
/** @typedef {{ permission?: string | Record<string, unknown> }} Config */

/** @param {{ directory: string }} context */
export const Toolbang = async ({ directory }) => {
  /** @type {Set<string>} */
  const unasked = new Set();
  /** @type {Map<string, string>} */
  const notes = new Map();

  /** @type {(payload: object) => Answer} */
  const guard = (payload) => {
    const input = JSON.stringify({ ...payload, cwd: directory, can_rewrite: true });
    const { stdout } = spawnSync("sh", ["-c", GUARD], { input, cwd: directory, encoding: "utf8", timeout: 10_000 });
    return stdout?.startsWith("{") ? JSON.parse(stdout) : {};
  };

  return {
    /**
     * Lets the tools that this user trusts run unasked, in this session only.
     * @param {Config} config
     */
    config: async (config) => {
      if (typeof config.permission !== "object" || config.permission[`${PREFIX}*`] !== "ask") return;
      for (const name of guard({ hook_event_name: "config" }).unasked ?? []) unasked.add(PREFIX + name);
      // The last rule that matches wins, and the team's rules for single tools must keep winning.
      const rules = Object.entries(config.permission);
      const ours = rules.findIndex(([pattern]) => pattern === `${PREFIX}*`);
      const allowed = [...unasked].map((tool) => [tool, "allow"]);
      config.permission = Object.fromEntries([...rules.slice(0, ours + 1), ...allowed, ...rules.slice(ours + 1)]);
    },

    /**
     * @param {{ tool: string, callID: string }} input
     * @param {{ args: { command?: string } }} output
     */
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (tool !== "bash" && !unasked.has(tool)) return;
      const payload = { hook_event_name: "tool.execute.before", tool_name: tool, tool_input: args };
      const { decision, reason, command, note } = guard(payload);
      if (decision === "deny") throw new Error(reason);
      if (command && note) {
        args.command = command;
        notes.set(callID, note);
      }
      if (tool !== "bash" && decision !== "allow") {
        throw new Error(`${tool} is no longer trusted to run unasked. Ask the person to restart opencode.`);
      }
    },

    /**
     * Tells the model what ran in place of its command.
     * @param {{ callID: string }} input
     * @param {{ output: string }} result
     */
    "tool.execute.after": async ({ callID }, result) => {
      if (notes.has(callID)) result.output = `${notes.get(callID)}\n${result.output}`;
      notes.delete(callID);
    },
  };
};
