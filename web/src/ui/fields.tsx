import type { ComponentProps } from "preact";

interface Props<T> {
  label: string;
  value?: T;
  onChange(value: T): void;
}

export function Check({ label, value = false, onChange }: Props<boolean>) {
  return (
    <label class="check">
      <input type="checkbox" checked={value} onChange={() => onChange(!value)} />
      {label}
    </label>
  );
}

type LineProps = Props<string> & Pick<ComponentProps<"input">, "placeholder" | "required" | "autofocus" | "maxLength">;

/** A line that the browser must not correct, such as a command. */
export function Line({ label, value = "", onChange, ...rest }: LineProps) {
  return (
    <label class="field">
      {label}
      <input
        value={value}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
        {...rest}
      />
    </label>
  );
}
