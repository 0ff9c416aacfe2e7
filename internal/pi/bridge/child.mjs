// pier's extension for a subagent, in pi's process or in one of its own. It guards the tools, and notes costs.

import * as sdk from "@earendil-works/pi-coding-agent";
import { Calls } from "./calls.mjs";
import { Channel } from "./channel.mjs";
import { connectToParent } from "./children.mjs";
import { filesOf } from "./files.mjs";
import { guardTools } from "./internals.mjs";
import { shellOf } from "./shell.mjs";
import { noteSpending } from "./spending.mjs";

const GUARD = Symbol.for("pier.guard");

/** @param {sdk.ExtensionAPI} api */
export default function child(api) {
  const shared = /** @type {{ [GUARD]?: import("./internals.mjs").Guard }} */ (globalThis);
  shared[GUARD] ??= throughParent();
  noteSpending(api);
  const passing = guardTools(sdk.AgentSession, shared[GUARD]);
  // The session may be of another copy of pi than the one that this file was given.
  api.on("tool_call", ({ input }) =>
    passing.has(input) ? undefined : { block: true, reason: "pier cannot guard this subagent, so no tool may run." },
  );
}

/** @returns {import("./internals.mjs").Guard} */
function throughParent() {
  /** @type {Channel | undefined} */
  let opened;
  const channel = () => {
    opened ??= new Channel({}, () => {}, connectToParent());
    return opened;
  };
  return {
    async judge(call, session) {
      const verdict = await new Calls(channel()).judge(call, false, session.agent.signal);
      if (!channel().closed) return verdict;
      session.abort().catch(() => {}); // or it would go on asking, at a cost
      return { reason: "The session that started this subagent has ended, so no tool may run." };
    },
    ...shellOf(sdk, channel),
    ...filesOf(sdk),
  };
}
