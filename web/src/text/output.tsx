import { useLayoutEffect, useRef } from "preact/hooks";

/** What a program printed. While the reader is at its end, they stay there as it grows. */
export function Output({ text, fromEnd }: { text: string; fromEnd?: boolean }) {
  const element = useRef<HTMLPreElement>(null);
  const box = element.current;
  const atEnd = box ? box.scrollHeight - box.scrollTop - box.clientHeight < 24 : fromEnd;
  useLayoutEffect(() => {
    if (atEnd) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre ref={element} class="output" tabIndex={0}>
      {text}
    </pre>
  );
}
