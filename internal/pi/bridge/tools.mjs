/** @type {{ name: string, label: string, description: string, parameters: object }[]} */
const TOOLS = [
  {
    name: "enter_plan_mode",
    label: "Enter plan mode",
    description:
      "Switch to read-only planning before a large, risky or unclear change. " +
      "Nothing can be changed until the user approves a plan sent with exit_plan_mode.",
    parameters: { type: "object", properties: {} },
  },
  {
    name: "exit_plan_mode",
    label: "Submit plan",
    description: "Submit a finished plan for the user's approval. Start on it only if the result says it was approved.",
    parameters: {
      type: "object",
      properties: { plan: { type: "string", description: "The whole plan, in Markdown" } },
      required: ["plan"],
    },
  },
  {
    name: "ask",
    label: "Ask",
    description:
      "Ask the user one question that you cannot settle yourself. They may be away, and silence is not a yes.",
    parameters: {
      type: "object",
      properties: {
        question: { type: "string", description: "In Markdown" },
        options: {
          type: "array",
          items: { type: "string" },
          description: "Answers to choose from. The user can always type another",
        },
      },
      required: ["question"],
    },
  },
];

/**
 * Registers the tools that pier runs, and returns their names. It comes after
 * every extension has started, so that one with a tool of the same name keeps it.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
 * @param {import("./channel.mjs").Channel} channel
 */
export function registerTools(api, channel) {
  const taken = new Set(api.getAllTools().map((tool) => tool.name));
  const free = TOOLS.filter((tool) => !taken.has(tool.name));
  for (const tool of free) {
    api.registerTool({
      ...tool,
      // Each may change the mode, which the calls after it must be judged in.
      executionMode: "sequential",
      async execute(toolCallId, input, signal, onUpdate) {
        const hook = { kind: "own_tool", tool: tool.name, toolCallId, input, own: true };
        const answer = await channel.ask(hook, signal, (text) => onUpdate?.(textResult(text)));
        if (!answer || answer.isError)
          throw new Error(answer?.text ?? "The call was cancelled before it was answered.");
        return textResult(answer.text ?? "");
      },
    });
  }
  return free.map((tool) => tool.name);
}

/** @param {string} text */
function textResult(text) {
  return { content: [{ type: /** @type {const} */ ("text"), text }], details: {} };
}
