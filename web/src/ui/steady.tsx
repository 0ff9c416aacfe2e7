import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** About what a person needs to notice a change and hold back a click. */
const restMs = 700;

/** What decides whether a press that lands on an element was aimed at it. */
function sight(element: Element) {
  const { top, left, bottom, right } = element.getBoundingClientRect();
  let scrolled = 0;
  let heights = "";
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    scrolled += outer.scrollTop;
    heights += ` ${outer.scrollHeight}/${outer.clientHeight}`;
  }
  // An inbox can have hundreds of cards, nearly all out of view.
  const overlays = top < innerHeight && bottom > 0 ? document.querySelectorAll(".notice, :modal, :popover-open") : [];
  const covers = [...overlays].filter((cover) => {
    const box = cover.getBoundingClientRect();
    return !element.contains(cover) && box.top < bottom && box.bottom > top && box.left < right && box.right > left;
  });
  return {
    onScreen: [top, left, bottom, right].map(Math.round).join(),
    inPage: [top + scrolled, left, bottom + scrolled, right].map(Math.round).join() + heights,
    covers: covers.length + Number(document.hidden) + Number(element.closest("[inert]") !== null),
  };
}

type Sight = ReturnType<typeof sight>;

/**
 * Whether an element was uncovered, or moved without the reader's doing. A move changes both its places: scrolling
 * changes only the one on screen, and the browser's scroll anchoring only the one in the page.
 */
const surprises = (before: Sight, now: Sight) =>
  now.covers < before.covers || (now.onScreen !== before.onScreen && now.inPage !== before.inPage);

const guards = new Set<Guard>();

/** Keeps presses from an element until it has come to rest. */
class Guard {
  private seen: Sight;
  private since = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly element: Element,
    private readonly tell: (resting: boolean) => void,
  ) {
    this.seen = sight(element);
    this.restart();
  }

  private restart() {
    this.since = performance.now();
    this.tell(false);
    clearTimeout(this.timer);
    this.timer = setTimeout(this.tell, restMs, true);
  }

  look() {
    const before = this.seen;
    this.seen = sight(this.element);
    if (surprises(before, this.seen)) this.restart();
  }

  /** Enter and Space click too. A refusal starts the rest anew, so that hammering or a held key never gets through. */
  judge(event: Event) {
    this.look();
    if (event.timeStamp - this.since < restMs) {
      this.restart();
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click") {
      // What is answered leaves, so the others are about to move.
      for (const other of guards) if (other !== this) other.restart();
    }
  }

  end() {
    clearTimeout(this.timer);
    guards.delete(this);
  }
}

let frame = 0;

function lookAround() {
  frame = 0;
  for (const guard of guards) guard.look();
}

/** Looks at the next frame. A move that none of the events below reveal is seen at the next press, which is then refused. */
function lookSoon() {
  if (guards.size > 0 && !frame) frame = requestAnimationFrame(lookAround);
}
new MutationObserver(lookSoon).observe(document, {
  subtree: true,
  childList: true,
  attributes: true,
  characterData: true,
});
for (const type of ["scroll", "resize", "toggle"]) addEventListener(type, lookSoon, { capture: true });
document.addEventListener("visibilitychange", lookAround);

interface SteadyProps {
  /** What the buttons would act on. A change counts as a move. */
  subject?: string;
  disabled?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** A row of buttons that takes no click, tap or key just after it has appeared, moved, been uncovered or changed. */
export function Steady({ subject, disabled, class: extra = "", children }: SteadyProps) {
  const row = useRef<HTMLFieldSetElement>(null);
  const [resting, setResting] = useState(false);
  const guard = useRef<Guard>(undefined);
  useLayoutEffect(() => {
    const made = new Guard(row.current as Element, setResting);
    guards.add(made);
    guard.current = made;
    return () => made.end();
  }, [subject, disabled]);
  const judge = (event: Event) => guard.current?.judge(event);
  return (
    <fieldset
      ref={row}
      class={`actions steady ${extra}`}
      disabled={disabled}
      aria-disabled={disabled || !resting}
      onPointerDownCapture={judge}
      onClickCapture={judge}
    >
      {children}
    </fieldset>
  );
}
