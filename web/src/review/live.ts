import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf, outcomeUnknown } from "../api/http";
import { refresher } from "../lib/refresher";
import { rest } from "../lib/rest";
import type { OpenSession } from "../model/session";

const leastRestMs = 300;

const lastRead = new WeakMap<OpenSession, Map<string, unknown>>();

/**
 * Reads a value again whenever a dependency changes. Unlike useLoad it lets a read finish, and rests at least as long
 * as that took, so a busy session neither starves a slow link nor keeps git at work.
 * The value is kept under its name while the session is open, so that a reader who comes back finds their place.
 */
export function useLive<T>(session: OpenSession, name: string, read: () => Promise<T>, dependencies: unknown[]) {
  const kept = lastRead.get(session) ?? new Map<string, unknown>();
  lastRead.set(session, kept);
  const [state, setState] = useState<{ value?: T; error?: string }>({ value: kept.get(name) as T | undefined });
  const latestRead = useRef(read);
  latestRead.current = read;
  const reload = useMemo(
    () =>
      refresher(async () => {
        const began = performance.now();
        try {
          const value = await latestRead.current();
          kept.set(name, value);
          setState({ value });
        } catch (error) {
          setState(({ value }) => ({ value: outcomeUnknown(error) ? value : undefined, error: messageOf(error) }));
          throw error;
        }
        await rest(Math.max(leastRestMs, performance.now() - began));
      }),
    [],
  );
  useLayoutEffect(() => void reload(), dependencies);
  return { ...state, reload };
}
