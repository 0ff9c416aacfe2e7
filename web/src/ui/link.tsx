import type { ComponentChildren } from "preact";
import { href, navigate, type Route } from "../state/route";

interface LinkProps {
  to: Route;
  class?: string;
  current?: boolean;
  children: ComponentChildren;
}

/** A real link, so that it also opens in a new tab. */
export function Link({ to, current, ...rest }: LinkProps) {
  function onClick(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={href(to)} aria-current={current ? "page" : undefined} onClick={onClick} {...rest} />;
}
