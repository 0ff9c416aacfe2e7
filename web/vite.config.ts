import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "fflate";
import { defineConfig, type Plugin } from "vite";

/** Writes a .gz beside each text file. Node's zlib differs between versions; fflate does not. */
const precompress: Plugin = {
  name: "precompress",
  async writeBundle({ dir = "dist" }) {
    for (const name of await readdir(join(dir, "assets"))) {
      const file = join(dir, "assets", name);
      await writeFile(`${file}.gz`, gzipSync(await readFile(file), { level: 9, mtime: 0 }));
    }
  },
};

export default defineConfig({
  base: "./", // so that the page works under any sub-path
  plugins: [precompress],
  build: { target: "es2022", assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  worker: { format: "es" },
});
