// Node and pi keep compiled code, the bridge's too, in the temp folder, where a confined command could
// rewrite it. So pi starts with a temp folder of pier's, and has that one whenever it loads extensions.

/** @typedef {{ own: string, usual?: string }} Temps */

/** A later load, such as a subagent's, finds the usual folder, and so is to do without these caches. */
const OFF = { JITI_FS_CACHE: "false", NODE_DISABLE_COMPILE_CACHE: "1" };

/** @param {Temps} temps */
export function beforeLoading({ own }) {
  process.env.TMPDIR = own;
  for (const name of Object.keys(OFF)) delete process.env[name];
}

/** @param {Temps} temps */
export function afterLoading({ usual }) {
  Object.assign(process.env, OFF, { TMPDIR: usual });
  if (!usual) delete process.env.TMPDIR;
}

/** @param {NodeJS.ProcessEnv} env */
export function forCommands(env) {
  return Object.entries(env)
    .filter(([name, value]) => value !== undefined && !(name in OFF))
    .map((pair) => pair.join("="));
}
