import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Transcript } from "../model/transcript";
import { attempt } from "../state/notices";
import { mark, reveal } from "./found";

const nearEnd = 24;
const nearEdge = 600;

/** Keeps the end in view while the reader is there, and otherwise keeps still what they are reading. */
export function useScrolling(transcript: Transcript) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const toEnd = () => {
    const element = scroller.current;
    if (!element || !transcript.following.peek()) return;
    // A scroll by the reader may not have been reported yet.
    if (element.scrollTop < lastTop.current) onScroll();
    if (!transcript.following.peek()) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  };

  const items = () => [...(scroller.current?.querySelectorAll<HTMLElement>(".column > [data-key]") ?? [])];

  /** Makes up for what has grown or shrunk above the reader. Safari does no scroll anchoring of its own. */
  function keepStill(from = scroller.current?.scrollTop ?? 0) {
    const [element, { place }] = [scroller.current, transcript];
    const item = place && !transcript.following.peek() && items().find(({ dataset }) => dataset.key === place.key);
    if (!element || !item) return;
    const wanted = from + item.offsetTop - place.top;
    if (wanted !== element.scrollTop) element.scrollTop = wanted;
    lastTop.current += wanted - from;
    transcript.place = { key: place.key, top: item.offsetTop, scrollTop: wanted };
  }

  function notePlace(scrollTop: number) {
    const item = !transcript.following.peek() && items().find((at) => at.offsetTop + at.offsetHeight > scrollTop);
    transcript.place = item ? { key: item.dataset.key ?? "", top: item.offsetTop, scrollTop } : undefined;
  }

  function onScroll() {
    if (!scroller.current) return;
    keepStill();
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const below = scrollHeight - scrollTop - clientHeight;
    if (transcript.firstHidden.peek()) {
      if (below < nearEdge) transcript.drawNewer();
    } else if (below < nearEnd) transcript.following.value = true;
    else if (scrollTop < lastTop.current) transcript.following.value = false;
    lastTop.current = scrollTop;
    notePlace(scrollTop);
    if (scrollTop < nearEdge && !transcript.following.peek()) attempt(transcript.loadOlder());
  }

  useLayoutEffect(() => {
    keepStill(transcript.place?.scrollTop); // back from another view
    const observer = new ResizeObserver(() => (transcript.following.peek() ? toEnd() : keepStill()));
    for (const element of [scroller.current, scroller.current?.firstElementChild]) element && observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useSignalEffect(() => {
    if (transcript.following.value) toEnd();
  });

  const match = transcript.match.value;
  useLayoutEffect(() => {
    const message = scroller.current?.querySelector(".message[aria-current]");
    if (!match || !message) return;
    if (!transcript.place && !transcript.following.peek()) {
      reveal(message, match.words);
      onScroll(); // a match near the end may need no scrolling, and then no event comes
    }
    return mark(message, match.words);
  }, [match]);

  return { scroller, onScroll };
}
