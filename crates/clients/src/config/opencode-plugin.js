// Written by `toolbang init`, which overwrites any change. It does nothing where toolbang is not installed.
// It is one function, so that one comment keeps a formatter from changing it.

/** @typedef {{ decision?: string, reason?: string, command?: string, note?: string }} Answer */
/** @typedef {{ unasked?: string[], writers?: string[], asked?: string[] }} Names */
/** @typedef {Record<string, string | Record<string, string>>} Rules */
/** @typedef {{ permission?: Rules, agent?: Record<string, { permission?: Rules }> }} Config */
/** @typedef {{ id: string, sessionID: string, permission: string, always: string[], tool?: { callID: string } }} Ask */

/** @param {{ directory: string, client: { postSessionIdPermissionsPermissionId(reply: object): unknown } }} context */
// prettier-ignore
export async function Toolbang({ directory, client }) {
  const { spawnSync } = await import("node:child_process");
  const GUARD = "toolbang guard";
  const PREFIX = "toolbang_";
  const ALL_OURS = `${PREFIX}*`;

  /** @type {(pattern: string, name: string) => boolean} */
  const fits = (pattern, name) =>
    new RegExp(`^${pattern.replace(/[^\w*?]/g, "\\$&").replaceAll("?", ".").replaceAll("*", ".*")}$`).test(name);

  /** The rules that speak of `tool`, as pairs of a pattern and an action. The last one wins. */
  const rulesOn = (/** @type {string} */ tool, /** @type {Rules} */ rules) =>
    Object.entries(rules)
      .filter(([pattern]) => fits(pattern, tool))
      .map(([pattern, action]) => [pattern, typeof action === "string" ? action : action["*"]]);

  /** @type {(tool: string, rules: Rules) => string | undefined} */
  const actionOn = (tool, rules) => rulesOn(tool, rules).at(-1)?.[1];

  /** Makes `action` the last word on `tool`. */
  const decide = (/** @type {Rules} */ rules, /** @type {string} */ tool, /** @type {string} */ action) => {
    delete rules[tool];
    rules[tool] = action;
  };

  /** @type {Config} */
  let config = {};
  /** The tools that we allowed at the start. @type {Set<string>} */
  const unasked = new Set();
  /** The agent of each session. @type {Map<string, string>} */
  const agents = new Map();
  /** What the guard said of each call that is under way. @type {Map<string, Answer>} */
  const answers = new Map();

  /** @type {(event: string, payload?: object) => Answer & Names} */
  const guard = (event, payload) => {
    const able = { can_rewrite: true, reports_questions: true };
    const input = JSON.stringify({ hook_event_name: event, ...payload, cwd: directory, ...able });
    const { stdout } = spawnSync("sh", ["-c", GUARD], { input, cwd: directory, encoding: "utf8", timeout: 10_000 });
    return stdout?.startsWith("{") ? JSON.parse(stdout) : {};
  };

  /** @type {(agent: string) => boolean} */
  const isReadOnly = (agent) =>
    ["plan", "explore"].includes(agent) ||
    actionOn("edit", { ...config.permission, ...config.agent?.[agent]?.permission }) === "deny";

  return {
    /**
     * For this run only, allows the tools that the user trusts, and asks about those that need a yes each time.
     * @param {Config} loaded
     */
    config: async (loaded) => {
      config = loaded;
      const rules = (config.permission ??= {});
      if (typeof rules !== "object") return;
      const names = guard("config");
      const [readers, writers, asked] = [names.unasked, names.writers, names.asked].map((list = []) =>
        list.map((name) => PREFIX + name),
      );
      // A tool that has a rule of its own keeps that.
      for (const tool of [...readers, ...writers]) {
        const own = rulesOn(tool, rules).filter(([pattern]) => pattern !== "*");
        const isLeftToUs = own.every(([pattern, action]) => pattern === ALL_OURS || action === "allow");
        if (isLeftToUs && rulesOn(tool, rules).at(-1)?.join() === `${ALL_OURS},ask`) unasked.add(tool);
      }
      for (const tool of unasked) decide(rules, tool, "allow");
      // opencode allows what no rule speaks of.
      for (const tool of asked) if ((actionOn(tool, rules) ?? "allow") === "allow") decide(rules, tool, "ask");

      config.agent = { plan: {}, ...config.agent };
      for (const [name, agent] of Object.entries(config.agent)) {
        const held = writers.filter((tool) => unasked.has(tool) && isReadOnly(name)).map((tool) => [tool, "ask"]);
        const own = (agent.permission = { ...Object.fromEntries(held), ...agent.permission });
        for (const tool of asked) if (actionOn(tool, own) === "allow") decide(own, tool, "ask");
      }
    },

    /** @param {{ sessionID: string, message: { agent: string } }} input */
    "chat.params": async ({ sessionID, message }) => void agents.set(sessionID, message.agent),

    /**
     * @param {{ tool: string, sessionID: string, callID: string }} input
     * @param {{ args: { command?: string } }} output
     */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (tool !== "bash" && !tool.startsWith(PREFIX)) return;
      const agent = agents.get(sessionID) ?? "plan";
      const commands = [config, config.agent?.[agent]].flatMap((it) => Object.entries(it?.permission?.bash ?? {}));
      const shell = {
        permission_mode: isReadOnly(agent) ? "plan" : "default",
        denied: commands.filter(([, action]) => action === "deny").map(([pattern]) => pattern),
      };
      const answer = guard("tool.execute.before", { tool_name: tool, tool_input: args, ...(tool === "bash" && shell) });
      if (answer.decision === "deny") throw new Error(answer.reason);
      if (unasked.has(tool) && answer.decision !== "allow") {
        throw new Error(`${tool} is no longer trusted to run unasked. Ask the person to restart opencode.`);
      }
      if (answer.command) args.command = answer.command;
      if (answer.decision || answer.note) answers.set(callID, answer);
    },

    /**
     * Answers for a shell line that the guard has approved, and keeps "always" from covering what must ask each time.
     * @param {{ event: { type: string, properties: Ask } }} input
     */
    event: async ({ event: { type, properties } }) => {
      if (type !== "permission.asked" || !properties.tool) return;
      const { id, sessionID, permission, always, tool } = properties;
      const { decision } = answers.get(tool.callID) ?? {};
      if (permission === "bash" && decision === "allow") {
        const reply = { path: { id: sessionID, permissionID: id }, body: { response: "once" } };
        await client.postSessionIdPermissionsPermissionId(reply);
      } else if (permission.startsWith(PREFIX) && decision === "ask") {
        // opencode remembers these patterns on "always". The server refuses the call unless it hears of this question.
        always.length = 0;
        guard(type, { tool_name: permission });
      }
    },

    /**
     * Tells the model what ran in place of its command.
     * @param {{ callID: string }} input
     * @param {{ output: string }} result
     */
    "tool.execute.after": async ({ callID }, result) => {
      const { note } = answers.get(callID) ?? {};
      if (note) result.output = `${note}\n${result.output}`;
      answers.delete(callID);
    },
  };
}
