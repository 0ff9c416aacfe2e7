/**
 * @import { BashOperations, ToolDefinition } from "@earendil-works/pi-coding-agent"
 * @import { Channel } from "./channel.mjs"
 * @import { SDK } from "./host.mjs"
 * @typedef {{ path?: string, prefix?: string }} ShellSettings
 */

/**
 * Returns pi's own shell tool, except that pier starts the command: in the sandbox, and as a job of the session.
 * @param {SDK} sdk
 * @param {Channel} channel
 * @param {ShellSettings} settings
 * @param {string} ticket says how pier is to run it
 * @returns {ToolDefinition<any, any, any>["execute"]}
 */
export function shellThroughPier(sdk, channel, { path, prefix }, ticket) {
  /** @type {BashOperations["exec"]} */
  const exec = async (command, dir, { onData, signal, timeout, env }) => {
    if (timeout !== undefined && !(timeout > 0))
      throw new Error("Invalid timeout: must be a positive number of seconds");
    const { shell, args } = sdk.getShellConfig(path);
    const environ = Object.entries(env ?? process.env).map((pair) => pair.join("="));
    const late = new AbortController();
    const timer = timeout && setTimeout(() => late.abort(), Math.min(timeout * 1000, 2 ** 31 - 1));
    const answer = await channel.ask(
      { kind: "shell", shell: { args: [shell, ...args, command], environ, dir, ticket } },
      signal ? AbortSignal.any([signal, late.signal]) : late.signal,
      (output) => onData(Buffer.from(output, "base64")),
    );
    clearTimeout(timer);
    // pi knows these two by their words.
    if (!answer) throw new Error(late.signal.aborted ? `timeout:${timeout}` : "aborted");
    if (answer.isError) throw new Error(answer.text);
    return { exitCode: answer.status ?? 0 };
  };
  // The folder comes with each call.
  return sdk.createBashToolDefinition("", { commandPrefix: prefix, operations: { exec } }).execute;
}
