import type { ComponentProps, RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

type Props = Omit<ComponentProps<"textarea">, "ref"> & { field: RefObject<HTMLTextAreaElement | null>; value: string };

/** A textarea as tall as its text, up to its max-height. */
export function GrowingTextarea({ field, ...rest }: Props) {
  useLayoutEffect(() => {
    const element = field.current;
    if (!element || CSS.supports("field-sizing", "content")) return;
    element.style.height = "auto";
    element.style.height = `${element.scrollHeight}px`;
  }, [rest.value]);
  return <textarea ref={field} rows={1} class="growing" dir="auto" {...rest} />;
}
