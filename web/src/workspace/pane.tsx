import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../ui/button";
import { focus } from "../ui/focus";
import { Line } from "./line";
import { Screen } from "./screen";

const arrows = [
  ["←", "D", "Left arrow"],
  ["↓", "B", "Down arrow"],
  ["↑", "A", "Up arrow"],
  ["→", "C", "Right arrow"],
] as const;

const states = { lost: "Connection lost. Reconnecting…", ended: "This terminal has ended." } as const;

/** One terminal, with the keys that a phone lacks. */
export function Pane({ path }: { path: string }) {
  const line = useMemo(() => new Line(path), [path]);
  const parent = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  useLayoutEffect(() => {
    if (!parent.current) return;
    const opened = new Screen(parent.current, line, () => focus(".terminal-keys > button"));
    setScreen(opened);
    return opened.dispose;
  }, [line]);

  // xterm does not scroll by touch.
  const touchedAt = useRef(0);
  function onTouch({ type, touches: [touch] }: TouchEvent) {
    if (!touch || !screen) return;
    touchedAt.current = touch.clientY + (type === "touchmove" ? screen.scroll(touchedAt.current - touch.clientY) : 0);
  }

  const state = line.state.value;
  return (
    <div class="terminal-pane">
      {state !== "live" && (
        <p class="terminal-state" role="status">
          {t(states[state])}
        </p>
      )}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps the terminal's keys from the page's shortcuts */}
      <div
        ref={parent}
        class="terminal-screen"
        onKeyDown={(event) => event.stopPropagation()}
        onTouchStart={onTouch}
        onTouchMove={onTouch}
      />
      {screen && <Keys screen={screen} />}
    </div>
  );
}

function Keys({ screen }: { screen: Screen }) {
  const { control } = screen;
  function holdControl() {
    control.value = !control.value;
    screen.focus();
  }
  // Taking the focus would put a phone's keyboard away.
  const key = { onMouseDown: (event: MouseEvent) => event.preventDefault() };
  return (
    <div class="terminal-keys" data-repeatable>
      <Button {...key} onClick={() => screen.type("\x1b")}>
        Esc
      </Button>
      <Button {...key} onClick={() => screen.type("\t")}>
        Tab
      </Button>
      <Button {...key} aria-pressed={control.value} onClick={holdControl}>
        Ctrl
      </Button>
      {arrows.map(([face, letter, name]) => (
        <Button key={letter} {...key} aria-label={t(name)} onClick={() => screen.arrow(letter)}>
          {face}
        </Button>
      ))}
      <small>{t("Shift+Esc leaves the terminal.")}</small>
    </div>
  );
}
