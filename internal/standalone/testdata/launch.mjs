// RpcClient runs its cliPath with Node. This stands in for that script, and runs `pier pi`.

import { spawn } from "node:child_process";

const pier = process.env.PIER_BINARY ?? "pier";
const child = spawn(pier, ["pi", ...process.argv.slice(2)], { stdio: "inherit" });
process.on("SIGTERM", () => child.kill());
child.on("exit", (status) => process.exit(status ?? 1));
