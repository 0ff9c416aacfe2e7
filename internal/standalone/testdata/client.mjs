// Drives `pier pi` with pi's own RpcClient. The arguments are pi's index.js and launch.mjs.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [sdk = "", cliPath] = process.argv.slice(2);
const { RpcClient } = await import(pathToFileURL(sdk).href);
const client = new RpcClient({ cliPath, provider: "scripted", model: "beta" });
await client.start();
try {
  assert.equal((await client.getState()).model.id, "beta");

  const text = "one\u2028line, née \u{1f600}";
  await client.promptAndWait(`!say ${text}`);
  assert.equal(await client.getLastAssistantText(), text);

  // RpcClient has no way to answer a dialog.
  const events = await client.promptAndWait("!bash touch unapproved");
  const request = events.find((event) => event.type === "extension_ui_request");
  assert.deepEqual(Object.keys(request).sort(), ["id", "message", "method", "timeout", "title", "type"]);
  assert.deepEqual([request.method, request.timeout], ["confirm", 100]);
  const { result } = events.find((event) => event.type === "tool_execution_end");
  assert.match(result.content[0].text, /no answer from the host within 0.1 s/);
  assert.equal(existsSync("unapproved"), false);

  assert.equal((await client.bash("echo typed by the user")).output, "typed by the user\n");
  await assert.rejects(client.setModel("scripted", "gamma"), /Model not found/);
  assert.equal((await client.newSession()).cancelled, false);
  assert.deepEqual(await client.getMessages(), []);
  assert.ok((await client.getCommands()).some(({ name }) => name === "queue-steer-control"));
} finally {
  await client.stop();
}
