import { Component, type FunctionComponent, h } from "preact";

const sameProps = <P extends object>(a: P, b: P) =>
  Object.keys({ ...a, ...b }).every((key) => a[key as keyof P] === b[key as keyof P]);

/** Skips a component whose props are unchanged. preact/compat has one too, but brings React's event quirks. */
export function memo<P extends object>(inner: FunctionComponent<P>, same: (a: P, b: P) => boolean = sameProps) {
  return class extends Component<P> {
    override shouldComponentUpdate(next: P) {
      return !same(this.props, next);
    }
    render() {
      return h(inner, this.props);
    }
  };
}
