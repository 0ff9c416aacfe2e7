import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { messageOf } from "../api/http";

interface FormProps {
  submit(field: (name: string) => string): Promise<unknown>;
  children: ComponentChildren;
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" });

/** Submits once at a time. It shows a failure itself, as a modal would hide a notice. */
export function Form({ submit, children }: FormProps) {
  const [error, setError] = useState<string>();
  const busy = useRef(false);
  async function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    if (busy.current) return;
    busy.current = true;
    const data = new FormData(event.currentTarget as HTMLFormElement);
    try {
      setError(undefined);
      await submit((name) => String(data.get(name) ?? ""));
    } catch (failure) {
      setError(messageOf(failure));
    }
    busy.current = false;
  }
  return (
    <form class="form" onSubmit={onSubmit}>
      {children}
      {error && (
        <p ref={reveal} class="failure" role="alert">
          {error}
        </p>
      )}
    </form>
  );
}
