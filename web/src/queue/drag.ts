import { useState } from "preact/hooks";

/** Rows are named by their ids, because their indexes shift when one is delivered. */
export interface Drag {
  from: string;
  to: string;
}

const edge = 40;
const pixelsPerFrame = 12;

/** Dragging by pointer events, which, unlike the browser's drag and drop, also works by touch. */
export function useDrag(list: () => HTMLElement | null) {
  const [drag, setDrag] = useState<Drag>();

  function begin(event: PointerEvent, from: string, drop: (to: string) => void) {
    const element = list();
    if (!element || event.button !== 0) return;
    event.preventDefault();
    let [y, to] = [event.clientY, from];
    const over = new AbortController();

    const locate = () => {
      const rows = [...element.querySelectorAll<HTMLElement>("[data-row]")];
      const under = rows.find((row) => y < row.getBoundingClientRect().bottom) ?? rows.at(-1);
      const id = under?.dataset.row ?? from;
      if (id !== to) setDrag({ from, to: id });
      to = id;
    };
    const scroll = () => {
      if (over.signal.aborted) return;
      const { top, bottom } = element.getBoundingClientRect();
      if (y !== event.clientY)
        element.scrollBy(0, pixelsPerFrame * (Number(y > bottom - edge) - Number(y < top + edge)));
      locate();
      requestAnimationFrame(scroll);
    };
    const end = () => {
      over.abort();
      setDrag(undefined);
    };
    const on = <K extends keyof WindowEventMap>(type: K, handler: (event: WindowEventMap[K]) => void) =>
      addEventListener(type, handler, { signal: over.signal, capture: true });

    on("pointermove", ({ clientY }) => {
      y = clientY;
      locate();
    });
    on("pointerup", () => {
      end();
      if (to !== from) drop(to);
    });
    on("pointercancel", end);
    on("keydown", (key) => {
      key.stopPropagation(); // in the composer, Esc would take the queue back
      end();
    });
    setDrag({ from, to });
    scroll();
  }

  return { drag, begin };
}
