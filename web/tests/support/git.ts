import { execFileSync } from "node:child_process";
import type { World } from "./pier";

/** Makes a folder a repository, with all that it holds committed. */
export function commitAll({ env }: World, cwd: string) {
  const script = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first";
  execFileSync("sh", ["-c", script], { cwd, env });
}
