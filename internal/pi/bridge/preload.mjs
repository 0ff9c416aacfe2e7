/**
 * @import { ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @typedef {() => Promise<typeof import("@earendil-works/pi-ai/compat")>} LoadAI
 */

/**
 * Loads the code that pi would load for its first request. No request can leave:
 * this one has no address and no key, and is refused as soon as it is built.
 * @param {ExtensionContext} context
 * @param {LoadAI} loadAI
 */
export async function preload({ model, modelRegistry }, loadAI) {
  // What an extension's provider would do with such a call is unknown.
  if (!model || modelRegistry.getRegisteredProviderIds().includes(model.provider)) return;
  const nowhere = "data:,";
  const onPayload = () => {
    throw new Error("not to be sent");
  };
  const ai = await loadAI();
  const options = { apiKey: "none", signal: AbortSignal.abort(), onPayload };
  await ai.streamSimple({ ...model, baseUrl: nowhere }, { messages: [] }, options).result();
  await (await fetch(nowhere, { method: "POST", body: "{}" })).text();
}
