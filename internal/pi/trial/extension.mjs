// The part of a trial that runs inside pi. It stands for a user's extension.

import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { VERSION } from "@earendil-works/pi-coding-agent";

export default function trial(pi) {
  const folder = process.env.PIER_TRIAL;
  const self = { version: VERSION, files: [process.execPath, process.argv[1]], home: homedir() };
  writeFileSync(`${folder}/self.json`, JSON.stringify(self));

  // A wrapper may point pi at an agent folder of its own, which lacks the scripted model.
  const { scripted } = JSON.parse(readFileSync(`${folder}/agent/models.json`, "utf8")).providers;
  pi.registerProvider("scripted", { ...scripted, models: scripted.models.slice(0, 1) });

  pi.on("tool_call", ({ input }) => {
    if (input.path === "original") input.path = "rewritten";
  });
  pi.registerCommand("trial-run", { handler: async () => pi.sendUserMessage("unbidden") });
}
