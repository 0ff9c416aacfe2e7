/** Whether a key belongs to an input method. Safari ends the composition first, and then reports code 229. */
const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

/** A handler that returns false leaves the key to the browser. */
export type Keymap = Record<string, () => unknown>;

/** Runs the handler for a chord such as "Alt+Enter". Mod is Ctrl or ⌘. Reports whether one ran. */
export function press(event: KeyboardEvent, keymap: Keymap): boolean {
  if (isComposing(event) || !event.key) return false; // autofill sends events without a key
  const held = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  const handler = keymap[[...held, event.key].filter(Boolean).join("+")];
  if (!handler || handler() === false) return false;
  event.preventDefault();
  event.stopPropagation();
  return true;
}
