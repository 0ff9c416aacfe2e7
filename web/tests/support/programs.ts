import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const repository = join(import.meta.dirname, "..", "..", "..");

/** Where the tests build pier and testenv. */
export const built = join(repository, ".cache", "web");

/** Finds a program by a setting, or else on PATH. */
export function program(setting: string, ...names: string[]): string {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const found =
    process.env[setting] ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH: install it, or set ${setting} to its path`);
  return found;
}

/** How to launch the system's Chromium: a preferred build if there is one, or else the whole browser. */
export const chromium = (...preferred: string[]) => ({
  executablePath: program("PIER_CHROMIUM", ...preferred, "chromium", "chromium-browser", "google-chrome"),
  args: ["--disable-gpu", "--disable-quic"],
});
