import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type World, write } from "./pier";

export const git = ({ env }: World, cwd: string, ...args: string[]) =>
  execFileSync("git", args, { cwd, env, encoding: "utf8" }).trim();

/** Makes a folder a repository, with all that it holds committed. */
export function commitAll({ env }: World, cwd: string) {
  const script =
    "git init -qb main && git config user.name test && git config user.email test@example.com && git add . && git commit -qm first";
  execFileSync("sh", ["-c", script], { cwd, env });
}

/** Makes a repository in the home folder, and returns its path. */
export function project(world: World, name: string, files: Record<string, string>) {
  const cwd = join(world.home, name);
  for (const [path, text] of Object.entries(files)) write(join(cwd, path), text);
  commitAll(world, cwd);
  return cwd;
}
