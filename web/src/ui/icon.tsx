const paths = {
  archive: "M3 4h14v4H3zM4.5 8v8h11V8M8 11h4",
  attach: "M15.5 9.5l-5.6 5.6a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-5.9 5.9a1.1 1.1 0 0 1-1.6-1.6L12 6.5",
  camera: "M3 6.5h3L7.5 4h5L14 6.5h3V16H3zM12.5 11a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  chevron: "M6 8l4 4 4-4",
  clock: "M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0M10 6v4l2.5 2",
  close: "M5 5l10 10M15 5L5 15",
  copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
  down: "M10 4v12M5 11l5 5 5-5",
  file: "M5 3h6l4 4v10H5zM11 3v4h4",
  folder: "M3 5h5l1.5 2H17v9H3z",
  fork: "M6 3v14M14 3v3c0 4-8 2-8 7",
  grip: "M7.5 5v.1M12.5 5v.1M7.5 10v.1M12.5 10v.1M7.5 15v.1M12.5 15v.1",
  inbox: "M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4",
  indent: "M5 4v5a3 3 0 0 0 3 3h8M13 9l3 3-3 3",
  menu: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
  more: "M4.5 10a.5.5 0 1 0 0 .01M10.5 10a.5.5 0 1 0 0 .01M16.5 10a.5.5 0 1 0 0 .01",
  pause: "M7 4.5v11M13 4.5v11",
  plus: "M10 4v12M4 10h12",
  prompt: "M4 6l4 4-4 4M10.5 14H16",
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0M13 13l3.5 3.5",
  settings: "M3 6h8M15 6h2M3 14h2M9 14h8M15 6a2 2 0 1 1-4 0 2 2 0 0 1 4 0M9 14a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
  stop: "M5.5 5.5h9v9h-9z",
  up: "M10 16V4M5 9l5-5 5 5",
  warning: "M10 3l7.5 13h-15zM10 8v3.5M10 13.8v.1",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 20 20" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
