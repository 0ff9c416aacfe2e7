// An editor on the protocol's own SDK, which a test steers. Its standard streams lead to the agent.
// It takes orders on descriptor 3, and reports on 4 each message from the agent and each result.
// Whatever the SDK or the schema refuses goes to standard error, which fails the test.
import { readFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

const modules = process.argv[2];
const sdk = join(modules, "@agentclientprotocol/sdk");
const acp = await import(join(sdk, "dist/v1/stable/acp.js"));
const { Ajv2020 } = await import(join(modules, "ajv/dist/2020.js"));

const { $defs } = JSON.parse(readFileSync(join(sdk, "schema/v1/schema.json"), "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
ajv.addSchema({ $defs }, "acp");

const report = (event) => writeSync(4, `${JSON.stringify(event)}\n`);

/** The schema's own top level lets any parameters pass as an extension's, so each method's type is looked up. */
function validate(message, method) {
  const [part, suffix] = message.error
    ? ["error"]
    : message.method
      ? ["params", /(Request|Notification)$/]
      : ["result", /Response$/];
  const type = suffix ? Object.keys($defs).find((n) => $defs[n]["x-method"] === method && suffix.test(n)) : "Error";
  const valid = ajv.getSchema(`acp#/$defs/${type}`);
  if (message.jsonrpc !== "2.0" || !valid?.(message[part])) {
    console.error("not a valid", type, JSON.stringify(message), valid?.errors);
  }
}

const sent = new Map();
const rawMethods = new Map();
const connection = acp
  .client({ name: "test" })
  .onNotification("session/update", () => {})
  .onRequest("session/request_permission", held)
  .onRequest("elicitation/create", held)
  .connect({
    writable: new WritableStream({
      write(message) {
        if (message.method) sent.set(message.id, message.method);
        process.stdout.write(`${JSON.stringify(message)}\n`);
      },
    }),
    readable: new ReadableStream({
      start(controller) {
        createInterface({ input: process.stdin }).on("line", (line) => {
          const message = JSON.parse(line);
          validate(message, message.method ?? sent.get(message.id) ?? rawMethods.get(message.id));
          report({ message });
          if (message.method || sent.has(message.id)) controller.enqueue(message);
        });
      },
    }),
  });

const questions = new Map();
function held({ requestId }) {
  const question = Promise.withResolvers();
  questions.set(requestId, question);
  report({ asked: requestId });
  return question.promise;
}

for await (const line of createInterface({ input: new Socket({ fd: 3, writable: false }) })) {
  const order = JSON.parse(line);
  if (order.request) {
    connection.agent.request(order.request, order.params).then(
      (result) => report({ done: order.number, result }),
      ({ code, message }) => report({ done: order.number, error: { code, message } }),
    );
  } else if (order.notify) {
    connection.agent.notify(order.notify, order.params);
  } else if (order.answer) {
    questions.get(order.answer).resolve(order.result);
  } else {
    rawMethods.set(order.id, order.method);
    process.stdout.write(order.raw);
  }
}
process.stdout.write("", () => process.exit());
