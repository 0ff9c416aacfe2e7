// pier judges a file tool by a path that has no link in it, and the tool runs unconfined. A command
// could put a link there after the verdict. So the file is reached one folder at a time, and through none.

import { closeSync, constants, existsSync, mkdirSync, openSync } from "node:fs";
import { access, open, readFile, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";

const { O_CREAT, O_DIRECTORY, O_NOFOLLOW, O_RDONLY, O_TRUNC, O_WRONLY, R_OK, W_OK } = constants;
/** Linux's, which Node does not name. It holds a folder that may be entered but not listed. */
const O_PATH = 0o10000000;
const TO_READ = O_RDONLY | O_NOFOLLOW;
const TO_WRITE = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW;

/**
 * Whether a path that pier has pinned can be held so. Node has no `openat`, for which only Linux's
 * /proc stands in. pier resolves no link below /proc, and no command can make one there.
 * @param {unknown} path
 */
export const canHold = (path) =>
  process.platform === "linux" && typeof path === "string" && path.startsWith("/") && !path.startsWith("/proc/");

/**
 * Returns the part of a guard that concerns files: pi's own tools, with other operations.
 * @param {import("./host.mjs").SDK} sdk
 * @returns {Pick<import("./internals.mjs").Guard, "fileTool">}
 */
export function filesOf(sdk) {
  /** @type {import("@earendil-works/pi-coding-agent").ReadOperations} */
  const reading = {
    access: (path) => access(path, R_OK),
    detectImageMimeType: (path) => sdk.detectSupportedImageMimeTypeFromFile(path),
    readFile: (path) => reach(path, (name) => readFile(name, { flag: TO_READ })),
    createReadStream: chunks,
  };
  /** @type {(path: string, content: string) => Promise<void>} */
  const write = (path, content) => reach(path, (name) => writeFile(name, content, { flag: TO_WRITE }));
  const writing = { writeFile: write, mkdir: async (/** @type {string} */ dir) => closeSync(hold(dir, true)) };
  const editing = { ...reading, writeFile: write, access: (/** @type {string} */ path) => access(path, R_OK | W_OK) };
  return {
    // The folder comes with each call.
    fileTool(name, autoResizeImages) {
      /** @type {any} */
      let tool;
      if (name === "read") tool = sdk.createReadToolDefinition("", { autoResizeImages, operations: reading });
      else if (name === "write") tool = sdk.createWriteToolDefinition("", { operations: writing });
      else tool = sdk.createEditToolDefinition("", { operations: editing });
      return tool.execute;
    },
  };
}

/**
 * Ends at the size that the file had at first, so that reading a growing one ends too.
 * @param {string} path
 */
async function* chunks(path) {
  const file = await reach(path, (name) => open(name, TO_READ));
  try {
    const { size } = await file.stat();
    yield* file.createReadStream({ end: size > 0 ? size - 1 : undefined, autoClose: false });
  } finally {
    await file.close();
  }
}

/**
 * @template T
 * @param {string} path
 * @param {(name: string) => Promise<T>} use gets a name in which only the last step can be a link
 */
async function reach(path, use) {
  const folder = hold(dirname(path), false);
  try {
    return await use(`/proc/self/fd/${folder}/${basename(path)}`);
  } catch (error) {
    throw about(path, error);
  } finally {
    closeSync(folder);
  }
}

/**
 * @param {string} dir
 * @param {boolean} make the folders that are missing
 * @returns {number} a descriptor of the folder
 */
function hold(dir, make) {
  let folder = openSync("/", O_PATH);
  for (const step of dir.split("/").filter(Boolean)) {
    const above = folder;
    const next = `/proc/self/fd/${above}/${step}`;
    try {
      if (make) makeFolder(next);
      folder = openSync(next, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    } catch (error) {
      throw about(dir, error);
    } finally {
      closeSync(above);
    }
  }
  return folder;
}

/**
 * Node's recursive way would try for ever if the folder above has been deleted.
 * @param {string} name
 */
function makeFolder(name) {
  try {
    mkdirSync(name);
  } catch (error) {
    if (!existsSync(name)) throw error;
  }
}

/**
 * Has an error name the path that the model knows.
 * @param {string} path
 * @param {any} error
 */
function about(path, error) {
  return Object.assign(error, { path, message: error.message.replace(/'\/proc\/self\/fd\/.*'/s, () => `'${path}'`) });
}
