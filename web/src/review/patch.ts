interface Patch {
  /** The diff without the lines that name the file and its modes. */
  hunks: string;
  oldMode?: string;
  newMode?: string;
}

/** Takes one file's diff apart. A file that has become a link, or the reverse, has two headers. */
export function readPatch(diff = ""): Patch {
  const patch: Patch = { hunks: "" };
  let inHunk = false;
  for (const line of diff.split(/(?<=\n)/)) {
    inHunk = line.startsWith("@@") || (inHunk && !/^[a-z]/i.test(line));
    if (inHunk) patch.hunks += line;
    const [, side, mode] = /^(old|deleted|new)(?: file)? mode (\d+)/.exec(line) ?? [];
    if (mode) patch[side === "new" ? "newMode" : "oldMode"] = mode;
  }
  return patch;
}

const modes = { plain: "100644", executable: "100755", link: "120000" };

/** What a file's lines do not tell, as an English phrase. */
export function peculiarity({ hunks, oldMode, newMode }: Patch) {
  if (/^@@.*\n([-+]Subproject commit \S+\n?){1,2}$/.test(hunks)) return "Submodule";
  if (newMode === modes.link) return oldMode ? "Now a link" : "Link";
  if (oldMode === modes.link) return newMode ? "No longer a link" : "Link";
  if (newMode === modes.executable) return oldMode ? "Now executable" : "Executable";
  if (oldMode === modes.executable && newMode === modes.plain) return "No longer executable";
}
