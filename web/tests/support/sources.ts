import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./programs";

/** The text of the files below a folder of the repository, by their path in it. */
export function sources(folder: string, name: RegExp) {
  const root = join(repository, folder);
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((path) => name.test(path));
  return new Map(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

export const joined = (files: Map<string, string>) => [...files.values()].join("\n");
