import { useRef } from "preact/hooks";
import { outcomeUnknown, randomId } from "../api/http";
import { useAction } from "./action";
import { Button } from "./button";

interface StepProps {
  label: string;
  kind?: "primary";
  act(key: string): Promise<unknown>;
}

/** A button that takes effect once: a request that got no answer is repeated under the same key. */
export function Step({ label, kind, act }: StepProps) {
  const [busy, run] = useAction();
  const key = useRef<string>(undefined);
  async function step() {
    key.current ??= randomId();
    try {
      await act(key.current);
      key.current = undefined;
    } catch (error) {
      if (!outcomeUnknown(error)) key.current = undefined;
      throw error;
    }
  }
  return (
    <Button kind={kind} aria-busy={busy} onClick={() => run(step)}>
      {label}
    </Button>
  );
}
