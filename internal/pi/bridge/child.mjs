// pier's extension for a subagent, in pi's process or in one of its own. It only guards the tools.

import * as sdk from "@earendil-works/pi-coding-agent";
import { Calls } from "./calls.mjs";
import { Channel } from "./channel.mjs";
import { connectToParent } from "./children.mjs";
import { guardTools } from "./internals.mjs";
import { shellOf } from "./shell.mjs";

const GUARD = Symbol.for("pier.guard");

/** @param {sdk.ExtensionAPI} api */
export default function child(api) {
  const shared = /** @type {{ [GUARD]?: import("./internals.mjs").Guard }} */ (globalThis);
  shared[GUARD] ??= throughParent();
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
  };
}
