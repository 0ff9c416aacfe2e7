import { stop } from "../model/actions";
import { openSession } from "../model/session";
import { attempt } from "../state/notices";
import { drawerOpen, navigate, route } from "../state/route";
import { sessions } from "../state/server";
import { focus, focusComposer } from "../ui/focus";
import { type Keymap, press } from "../ui/keys";

function search() {
  drawerOpen.value = matchMedia("(max-width: 820px)").matches;
  requestAnimationFrame(() => focus("[type=search]"));
}

function stepSession(by: number) {
  const next = sessions.value[sessions.value.findIndex(({ sessionId }) => sessionId === route.value.session) + by];
  if (next) navigate({ session: next.sessionId });
}

const anywhere: Keymap = {
  "Mod+k": search,
  "Mod+.": () => Boolean(route.value.session) && attempt(stop(route.value.session ?? "")),
  "Mod+j": () => focus("[data-pi-queue] [data-focus]:not([tabindex='-1'])"),
};

const outsideFields: Keymap = {
  c: focusComposer,
  n: () => navigate({}),
  i: () => navigate({ view: "inbox" }),
  r: () =>
    openSession.value && navigate({ session: route.value.session, view: route.value.view ? undefined : "review" }),
  j: () => stepSession(1),
  k: () => stepSession(-1),
  "Shift+?": () => navigate({ view: "settings" }),
};

/** The field that was last typed in, until the person turns to something else. */
let typedIn: Element | undefined;
const turnAway = () => {
  typedIn = undefined;
};
addEventListener("input", ({ target }) => {
  if (target instanceof Element && target.matches("textarea, :read-write")) typedIn = target;
});
for (const type of ["pointerdown", "focusin"]) addEventListener(type, turnAway);
route.subscribe(turnAway);

export function onShortcut(event: KeyboardEvent) {
  const within = (selector: string) => event.target instanceof Element && event.target.closest(selector);
  if (within("dialog")) return;
  // A field can vanish in the middle of a word, as when another tab archives the session. The rest is still typing.
  const cutOff = typedIn && !typedIn.isConnected;
  if (cutOff && event.key?.length === 1 && !event.ctrlKey && !event.metaKey) focusComposer();
  // What is typed before a terminal has the focus was still meant for it.
  const typing = cutOff || within("input, textarea, select, [popover]") || route.value.view === "terminal";
  press(event, typing ? anywhere : { ...anywhere, ...outsideFields });
}
