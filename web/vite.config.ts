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

/** Makes xterm style itself through the object model, so that the content security policy can forbid inline styles. */
const strictXterm: Plugin = {
  name: "strict-xterm",
  transform(code, id) {
    if (!id.endsWith("/@xterm/xterm/lib/xterm.mjs")) return;
    const changes = [
      [/createElement\("style"\)/g, 'createElement("adopted-style")'],
      [/(?<=_addStyle\((\w+),(\w+)\)\{)\1\.setAttribute\("style",`.*?`\)/g, "$1.style.cssText+=$2"],
    ] as const;
    return changes.reduce((text, [from, to]) => {
      if (text.search(from) < 0) this.error(`xterm no longer has ${from}`);
      return text.replace(from, to);
    }, code);
  },
};

export default defineConfig({
  base: "./", // so that the page works under any sub-path
  plugins: [strictXterm, precompress],
  build: { target: "es2022", assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  worker: { format: "es" },
});
