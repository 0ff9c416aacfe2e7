import { existsSync } from "node:fs";
import { forCommands } from "./caches.mjs";

/**
 * @import { BashOperations, ToolDefinition } from "@earendil-works/pi-coding-agent"
 * @import { Channel } from "./channel.mjs"
 * @import { SDK } from "./host.mjs"
 * @typedef {{ path?: string, prefix?: string }} ShellSettings
 */

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * Returns the part of a guard that concerns the shell.
 * @param {SDK} sdk
 * @param {() => Channel} channel
 * @returns {Pick<import("./internals.mjs").Guard, "shell" | "describeShell">}
 */
export function shellOf(sdk, channel) {
  return {
    shell: (settings, ticket) => /** @type {any} */ (shellThroughPier(sdk, channel(), settings, ticket)),
    describeShell: ({ path }) => invocation(sdk, path, process.env),
  };
}

/**
 * @param {SDK} sdk
 * @param {string | undefined} path
 * @param {NodeJS.ProcessEnv} env
 */
function invocation(sdk, path, env) {
  const { shell, args } = sdk.getShellConfig(path);
  return { args: [shell, ...args], environ: forCommands(env) };
}

/**
 * Returns pi's own shell tool, except that pier starts the command: in the sandbox, and as a job of the session.
 * @param {SDK} sdk
 * @param {Channel} channel
 * @param {ShellSettings} settings
 * @param {string} ticket says how pier is to run it
 * @returns {ToolDefinition<any, any, any>["execute"]}
 */
function shellThroughPier(sdk, channel, { path, prefix }, ticket) {
  /** @type {BashOperations["exec"]} */
  const exec = async (command, dir, { onData, signal, timeout, env }) => {
    if (timeout !== undefined && !(timeout > 0 && Number.isFinite(timeout)))
      throw new Error("Invalid timeout: must be a finite number of seconds");
    if (timeout && timeout * 1000 > MAX_TIMEOUT_MS)
      throw new Error(`Invalid timeout: maximum is ${MAX_TIMEOUT_MS / 1000} seconds`);
    const { args, environ } = invocation(sdk, path, env ?? process.env);
    if (!existsSync(dir)) throw new Error(`Working directory does not exist: ${dir}\nCannot execute bash commands.`);
    const late = new AbortController();
    const timer = timeout && setTimeout(() => late.abort(), timeout * 1000);
    const answer = await channel.ask(
      { kind: "shell", shell: { args: [...args, command], environ, dir, ticket } },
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
