import { useRef } from "preact/hooks";
import { Button, IconButton } from "./button";
import type { IconName } from "./icon";

interface FileButtonProps {
  icon: IconName;
  label: string;
  /** Shows the label beside the icon. */
  worded?: boolean;
  accept?: string;
  capture?: "environment";
  multiple?: boolean;
  onPick(files: File[]): unknown;
}

export function FileButton({ icon, label, worded, onPick, ...rest }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const open = () => input.current?.click();
  return (
    <>
      {worded ? (
        <Button icon={icon} onClick={open}>
          {label}
        </Button>
      ) : (
        <IconButton icon={icon} label={label} onClick={open} />
      )}
      <input
        ref={input}
        type="file"
        hidden
        {...rest}
        onChange={({ currentTarget }) => {
          onPick([...(currentTarget.files ?? [])]);
          currentTarget.value = ""; // so that the same file can be picked again
        }}
      />
    </>
  );
}
