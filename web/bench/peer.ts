import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { freePort } from "../tests/support/network";
import type { World } from "../tests/support/pier";
import { repository } from "../tests/support/programs";

export const peerName = "@agegr/pi-web@0.9.3";

/** Serves a world's sessions with agegr/pi-web, which is installed on first use. */
export async function startPeer(world: World) {
  const folder = join(repository, ".cache", "pi-web-0.9.3"); // the server's benchmarks use this copy too
  const command = join(folder, "node_modules", ".bin", "pi-web");
  if (!existsSync(command)) {
    const env = { ...process.env, PATH: dirname(world.node) + delimiter + process.env.PATH };
    execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", peerName], { env, stdio: "inherit" });
  }
  const port = await freePort();
  const env = { ...world.env, PI_WEB_SKIP_VERSION_CHECK: "1", NEXT_TELEMETRY_DISABLED: "1" };
  // It starts a child of its own, so it gets a process group.
  const { pid } = spawn(command, ["-H", "127.0.0.1", "-p", String(port), "--no-open"], {
    env,
    cwd: world.cwd,
    detached: true,
    stdio: "ignore",
  });
  const url = `http://127.0.0.1:${port}`;
  const stop = () => pid && process.kill(-pid);
  try {
    await expect(() => fetch(url)).toPass({ timeout: 120_000 });
  } catch (error) {
    stop();
    throw error;
  }
  return { url, stop };
}
