import { signal } from "@preact/signals";
import { type FunctionComponent, h } from "preact";
import { t } from "../i18n";
import { notify } from "../state/notices";

/** Returns a getter that starts loading a module. Components that call it render again when it arrives. */
export function onDemand<T>(load: () => Promise<T>): () => T | undefined {
  const module = signal<T>();
  let asked = false;
  return () => {
    if (asked) return module.value;
    asked = true;
    load().then(
      (loaded) => {
        module.value = loaded;
      },
      // Browsers remember a failed import, and after an upgrade the file is gone.
      () => notify({ text: t("Part of the page did not load. Reload it; your drafts are kept."), error: true }),
    );
    return module.value;
  };
}

export function lazy<P extends object>(load: () => Promise<FunctionComponent<P>>): FunctionComponent<P> {
  const component = onDemand(load);
  return (props) => {
    const loaded = component();
    return loaded ? h(loaded, props) : null;
  };
}
