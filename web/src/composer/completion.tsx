import { useLayoutEffect, useState } from "preact/hooks";
import { fromServer, t } from "../i18n";
import type { Offers } from "../model/offers";
import type { Keymap } from "../ui/keys";
import { useLoad } from "../ui/load";

interface Choice {
  text: string;
  hint?: string;
}

const mostShown = 50;

/** The command at the start of the text, or the @path, that ends at the caret. */
const wordAt = (text: string, caret: number) =>
  /^\/[\w:.-]*$/.exec(text.slice(0, caret))?.[0] ??
  /(?:^|\s)(@\S*)$/.exec(text.slice(Math.max(0, caret - 300), caret))?.[1];

function useChoices(offers: Offers, word: string): Choice[] {
  const [sign, query] = [word.charAt(0), word.slice(1)];
  const commands = useLoad(() => (sign === "/" ? offers.catalog() : undefined), [sign]).value?.commands ?? [];
  const found = useLoad((signal) => (sign === "@" ? offers.files(query, signal) : undefined), [sign === "@" && word]);
  if (sign === "@")
    return (found.value?.files ?? []).map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
  if (sign !== "/") return [];
  const rank = (name: string) => name.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter(({ name }) => rank(name) >= 0)
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, description }) => ({ text: `/${name}`, hint: fromServer(description) }));
}

/** Offers to complete the word at the caret. While it does, its keys come before the composer's. */
export function useCompletion(
  offers: Offers,
  text: string,
  caret: number,
  replace: (from: number, to: number, text: string) => void,
) {
  const [dismissed, setDismissed] = useState<string>();
  const [wanted, setWanted] = useState(0);
  const word = (dismissed === text ? undefined : wordAt(text, caret)) ?? "";
  const choices = useChoices(offers, word).slice(0, mostShown);
  const active = Math.min(wanted, choices.length - 1);
  useLayoutEffect(() => setWanted(0), [word]);
  useLayoutEffect(() => {
    document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);
  if (choices.length === 0) return undefined;

  const accept = (index: number) => replace(caret - word.length, caret, `${choices[index]?.text} `);
  const keys: Keymap = {
    ArrowDown: () => setWanted((active + 1) % choices.length),
    ArrowUp: () => setWanted((active + choices.length - 1) % choices.length),
    Enter: () => accept(active),
    Tab: () => accept(active),
    Escape: () => setDismissed(text),
  };
  const list = (
    <div id="choices" class="choices" role="listbox" aria-label={t("Completions")}>
      {choices.map(({ text, hint }, i) => (
        <div
          key={text}
          id={`choice-${i}`}
          role="option"
          tabIndex={i === active ? 0 : -1}
          aria-selected={i === active}
          onMouseDown={(event) => {
            event.preventDefault(); // the composer keeps the focus
            accept(i);
          }}
        >
          <code>{text}</code>
          <small class="clip">{hint}</small>
        </div>
      ))}
    </div>
  );
  return { keys, list, field: { "aria-controls": "choices", "aria-activedescendant": `choice-${active}` } };
}
