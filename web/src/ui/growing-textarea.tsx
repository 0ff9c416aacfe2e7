import type { ComponentProps, RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

type Props = Omit<ComponentProps<"textarea">, "ref"> & { field: RefObject<HTMLTextAreaElement | null>; value: string };

/** Longer text fills any max-height, so it need not be measured. */
const longestMeasured = 3000;

/** A textarea as tall as its text, up to its max-height. CSS's field-sizing takes seconds over a megabyte. */
export function GrowingTextarea({ field, ...rest }: Props) {
  useLayoutEffect(() => {
    const element = field.current;
    if (!element) return;
    const long = rest.value.length > longestMeasured;
    element.style.height = long ? "100dvh" : "auto";
    if (rest.value && !long) element.style.height = `${element.scrollHeight}px`;
  }, [rest.value]);
  return <textarea ref={field} rows={1} class="growing" dir="auto" {...rest} />;
}
