import type { Mode } from "../api/types";
import { type Phrase, t } from "../i18n";

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: [value: T, label: string][];
  onPick(value: NoInfer<T>): void;
}

export function Choice<T extends string>({ label, value, options, onPick }: ChoiceProps<T>) {
  return (
    <div class="setting">
      <span>{label}</span>
      <fieldset class="tabs" aria-label={label}>
        {options.map(([option, name]) => (
          <button key={option} type="button" aria-pressed={option === value} onClick={() => onPick(option)}>
            {name}
          </button>
        ))}
      </fieldset>
    </div>
  );
}

export const translated = <T extends string>(names: Record<T, Phrase>) =>
  Object.entries<Phrase>(names).map(([value, name]): [T, string] => [value as T, t(name)]);

export const modeNames: Record<Mode, Phrase> = { plan: "Plan", ask: "Ask", auto: "Auto", open: "Open" };
