/**
 * An address for an <img>, in which SVG runs no script, has no links and loads nothing.
 * Opened in a tab of its own it belongs to no origin, where a blob would belong to pier's.
 */
export const svgAddress = (svg: string) => `data:image/svg+xml,${encodeURIComponent(svg)}`;
