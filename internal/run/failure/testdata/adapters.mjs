// Makes each request on standard input through pi's own adapter and dispatcher, and prints what pi says of it.
// It also prints whether pi would retry each of the given messages. The argument is pi's node_modules.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const load = (path) => import(pathToFileURL(`${process.argv[2]}/@earendil-works/${path}.js`));
const { isRetryableAssistantError } = await load("pi-ai/dist/utils/retry");
const { normalizeContext } = await load("pi-ai/dist/utils/transcript");
const { configureHttpDispatcher } = await load("pi-coding-agent/dist/core/http-dispatcher");

// Codex reads an account out of its key.
const apiKey = `a.${btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "test" } }))}.c`;

async function fail({ API, BaseURL, Proxies, Retries }) {
  Object.assign(process.env, Proxies);
  configureHttpDispatcher();
  const { stream } = await load(`pi-ai/dist/api/${API}`);
  const model = {
    id: "model",
    name: "model",
    api: API,
    provider: "stand-in",
    baseUrl: BaseURL,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 100000,
    maxTokens: 1000,
  };
  const context = normalizeContext({ messages: [{ role: "user", content: "hello", timestamp: 0 }] });
  const headers = API === "google-interactions" ? { authorization: "Bearer test" } : undefined;
  const message = await stream(model, context, { apiKey, headers, transport: "sse", maxRetries: Retries }).result();
  for (const name of Object.keys(Proxies ?? {})) delete process.env[name];
  return { Message: message.errorMessage, Transient: isRetryableAssistantError(message), BaseURL, Proxies };
}

const { Requests, Messages } = JSON.parse(readFileSync(0, "utf8"));
const Reports = [];
for (const request of Requests) Reports.push(await fail(request));
const Retried = Messages.map((errorMessage) => isRetryableAssistantError({ stopReason: "error", errorMessage }));
process.stdout.write(JSON.stringify({ Reports, Retried }), () => process.exit());
