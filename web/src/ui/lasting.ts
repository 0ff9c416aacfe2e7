import { useEffect, useState } from "preact/hooks";

/** Whether a condition has held for a while, so that a passing one does not flash on screen. */
export function useLasting(condition: boolean, ms: number): boolean {
  const [lasted, setLasted] = useState(false);
  useEffect(() => {
    if (!condition) return setLasted(false);
    const timer = setTimeout(setLasted, ms, true);
    return () => clearTimeout(timer);
  }, [condition]);
  return condition && lasted;
}
