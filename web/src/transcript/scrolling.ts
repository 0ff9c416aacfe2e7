import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Transcript } from "../model/transcript";
import { attempt } from "../state/notices";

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

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const below = scrollHeight - scrollTop - clientHeight;
    if (transcript.firstHidden.peek()) {
      if (below < nearEdge) transcript.drawNewer();
    } else if (below < nearEnd) transcript.following.value = true;
    else if (scrollTop < lastTop.current) transcript.following.value = false;
    lastTop.current = scrollTop;
    if (scrollTop < nearEdge && !transcript.following.peek()) attempt(transcript.loadOlder());
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(toEnd);
    for (const element of [scroller.current, scroller.current?.firstElementChild]) element && observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useSignalEffect(() => {
    if (transcript.following.value) toEnd();
  });

  // Measured before an older page is drawn. Safari does no scroll anchoring of its own.
  const first = transcript.messages.value[0]?.key;
  const belowTop = useMemo(
    () => scroller.current && scroller.current.scrollHeight - scroller.current.scrollTop,
    [first],
  );
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && belowTop && !transcript.following.peek()) element.scrollTop = element.scrollHeight - belowTop;
  }, [first]);

  const match = transcript.match.value;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !match || transcript.following.peek()) return;
    element.querySelector("[aria-current]")?.scrollIntoView();
    // A match near the end may need no scrolling, and then no event comes.
    onScroll();
  }, [match]);

  return { scroller, onScroll };
}
