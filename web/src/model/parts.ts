// How one composer holds several rows. A command would take the text after it as its argument, and after other
// text it would be no command. So a cut line stands between a command and its neighbours.

export const cut = "──── ✂ ────";

/** Whether a text begins with /NAME, unlike a path: a command, or one of pi's templates or skills. */
export const standsAlone = (text: string) => /^\s*\/[^\s/]*(\s|$)/.test(text);

const cutLine = new RegExp(`\\n?^ *${cut} *$\\n?`, "m");

/** The rows that a text holds. Some may be blank. */
export const split = (text: string) => text.split(cutLine);

/** Puts texts on lines of their own. Neighbouring messages become one row, and each command stays its own. */
export function join(texts: string[]): string {
  let joined = "";
  let afterCommand = false;
  for (const text of texts.filter(Boolean)) {
    if (joined) joined += afterCommand || standsAlone(text) ? `\n${cut}\n` : "\n";
    joined += text;
    afterCommand = standsAlone(split(text).at(-1) ?? "");
  }
  return joined;
}

/** Takes whole lines out of a text again. Returns nothing if they have been changed. */
export function without(text: string, lines: string): string | undefined {
  if (!lines) return text;
  const at = `\n${text}\n`.lastIndexOf(`\n${lines}\n`);
  if (at < 0) return undefined;
  const [before, after] = [text.slice(0, Math.max(0, at - 1)), text.slice(at + lines.length + 1)];
  return join([before.replace(new RegExp(`\\n?${cut}$`), ""), after.replace(new RegExp(`^${cut}\\n?`), "")]);
}
