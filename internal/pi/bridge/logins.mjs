/**
 * @import { Channel, Operation } from "./channel.mjs"
 * @import { Session } from "./internals.mjs"
 */

/**
 * The operations on pi's providers and credentials. pi's own code runs each flow, and stores its result.
 * @param {import("./host.mjs").SDK} sdk
 * @param {() => Session} session
 * @param {() => Channel} channel
 * @returns {Record<string, Operation>}
 */
export function loginOperations(sdk, session, channel) {
  /** pi reports as a failure that its own list of models is behind, though the credential was written. */
  const unlessWritten = (/** @type {unknown} */ error) => {
    if (!(error instanceof sdk.CredentialSynchronizationError)) throw error;
  };
  return {
    providers: async (_, signal) => {
      const { models } = session();
      const available = await models.getAvailable(undefined, { signal }).catch(() => []); // getError says why
      const providers = models.getProviders().map(({ id, name, auth: { oauth, apiKey } }) => {
        const { configured, source, label } = models.getProviderAuthStatus(id);
        return {
          id,
          name,
          methods: [
            ...(oauth ? [{ type: "oauth", name: oauth.name }] : []),
            ...(apiKey?.login ? [{ type: "api_key", name: apiKey.name }] : []),
          ],
          ready: configured,
          source: source?.startsWith("models_json") ? "models.json" : (label ?? source),
          models: available.filter(({ provider }) => provider === id).length,
        };
      });
      return { providers, problem: models.getError() };
    },

    login: async ({ provider, method }, signal) => {
      const { models, settings } = session();
      /** @type {string[]} */
      const typed = [];
      session().beforeStoringKey((key) => {
        if (key === "") throw new Error("the key is empty");
        return typed.some((text) => text && key.includes(text)) ? literal(key) : key;
      });
      /** @type {Parameters<typeof models.login>[2]} */
      const interaction = {
        signal,
        notify: (input) => void channel().ask({ kind: "login_notice", input }),
        prompt: async ({ signal: withdrawn = signal, ...input }) => {
          const answer = await channel().ask({ kind: "login_prompt", input }, AbortSignal.any([signal, withdrawn]));
          if (!answer || answer.isError) throw new Error("Login cancelled");
          if (input.type !== "select") typed.push(answer.text ?? "");
          return answer.text ?? "";
        },
      };
      const getDeviceId = () => settings.getOrCreateDeviceId();
      await models.login(provider, method, interaction, { getDeviceId }).catch(unlessWritten);
    },

    logout: ({ provider }, signal) => session().models.logout(provider, { signal }).catch(unlessWritten),

    refreshModels: async ({ fetchFor }, signal) => {
      const { models } = session();
      await models.refresh(fetchFor ? { providers: [fetchFor], signal } : { allowNetwork: false, signal });
      return { available: models.getAvailableSnapshot().length > 0, chosen: session().hasChosenModel };
    },
  };
}

/**
 * pi runs a stored key that starts with "!" as a command, and puts variables in place of "$NAME".
 * @param {string} key
 */
const literal = (key) => key.replace(/^!|\$/g, "$$$&");
