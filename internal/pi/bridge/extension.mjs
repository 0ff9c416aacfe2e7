import { Host } from "./host.mjs";

/**
 * @import { ExtensionAPI } from "@earendil-works/pi-coding-agent"
 * @import { SDK } from "./host.mjs"
 */

const HOST = Symbol.for("pier.host");

/**
 * Registers the bridge's handlers with one of pi's runtimes.
 * @param {ExtensionAPI} api
 * @param {SDK} sdk
 * @param {import("./preload.mjs").LoadAI} loadAI
 */
export function attach(api, sdk, loadAI) {
  const shared = /** @type {{ [HOST]?: Host }} */ (globalThis);
  shared[HOST] ??= new Host(sdk, loadAI);
  const host = shared[HOST];

  api.on("session_start", (_event, context) => host.load({ api, context }));
  api.on("session_shutdown", () => {
    host.loaded = undefined;
  });
  gateTools(api, host);
  if (host.settings.rpc) holdBoundaries(api, host);
  if (host.settings.control) serveQueueControl(api, host);
}

/**
 * @param {ExtensionAPI} api
 * @param {Host} host
 */
function gateTools(api, host) {
  api.on("tool_call", async ({ toolName: tool, toolCallId, input }, { signal }) => {
    const own = host.loaded?.ownTools?.includes(tool);
    const answer = await host.channel.ask({ kind: "tool_call", tool, toolCallId, input, own }, signal);
    if (!answer?.allow)
      return { block: true, reason: answer?.text ?? "The call was cancelled before it was approved." };
    // Other extensions' handlers run after this one. What was approved is what runs.
    deepFreeze(Object.assign(input, answer.pinned));
    return undefined;
  });
}

/** @param {unknown} value */
function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
}

/**
 * This hook and the Host's own, at the end of a turn, wait even in an aborted run, so
 * that pier has dealt with each before pi goes on. pier answers them without asking anyone.
 * @param {ExtensionAPI} api
 * @param {Host} host
 */
function holdBoundaries(api, host) {
  api.on("agent_end", async () => {
    await host.channel.ask({ kind: "agent_end" });
  });
  // A halted run sends no further request, not even for a summary.
  api.on("session_before_compact", () => (host.halted ? { cancel: true } : undefined));
  api.on("agent_settled", () => {
    host.halted = false;
  });
}

/**
 * @param {ExtensionAPI} api
 * @param {Host} host
 */
function serveQueueControl(api, host) {
  api.registerCommand("queue-steer-control", {
    description: "Send a JSON request to pier's queue",
    handler: async (request, { ui }) => {
      const answer = await host.channel.ask({ kind: "control", request });
      if (answer?.text) ui.notify(answer.text, "info");
    },
  });
  const unsubscribe = api.events.on("queue-steer:control:v1", async (/** @type {any} */ envelope) => {
    const sessionId = host.loaded?.context.sessionManager.getSessionId();
    if (envelope?.version !== 1 || !sessionId || envelope.sessionId !== sessionId || envelope.claim() === false) return;
    const answer = await host.channel.ask({
      kind: "control",
      request: JSON.stringify(envelope.request),
      fromBus: true,
    });
    if (answer?.text) envelope.respond(JSON.parse(answer.text));
  });
  api.on("session_shutdown", () => unsubscribe());
}
