import { afterLoading, beforeLoading } from "./caches.mjs";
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

  const { temps } = host.settings;
  api.on("session_start", ({ reason }, context) => {
    if (temps) afterLoading(temps);
    host.load({ api, context, reason });
  });
  api.on("session_shutdown", () => {
    if (temps) beforeLoading(temps);
    host.loaded = undefined;
  });
  host.runs?.attach(api);
  if (host.settings.control) serveQueueControl(api, host);
  // pi keeps a move in the conversation's tree in memory alone. This entry shows it in the file, as pi's own doing.
  else if (host.settings.rpc) api.on("session_tree", () => api.appendEntry("pier-branch"));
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
