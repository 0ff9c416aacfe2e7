// Finds the files that a reply names. Only the text is judged: whether one exists shows when it is opened.

export interface Place {
  path: string;
  line?: string;
}

const lineSuffix = /(?::(\d+)(?:[:-]\d+)?|#L(\d+)(?:-L?\d+)?)$/;
const fileName = /^\/?(?:[\p{L}\p{N}_.@+[\]-]+\/)*[\p{L}\p{N}_.@+[\]-]*\.[a-z][a-z\d]{0,9}$/u;
/** Without a folder, only these tell a file from `user.name` or `example.com:443`. */
const usualEnding =
  /.\.(?:[cm]?[jt]sx?|go|mod|py|rs|rb|java|kt|swift|php|[ch]|[ch]pp|cc|cs|sh|sql|s?css|html|vue|svelte|md|txt|json|ya?ml|toml|xml|csv|svg|png|jpe?g)$/;
const longestPath = 300;

function split(text: string): Place {
  const suffix = lineSuffix.exec(text);
  return { path: text.slice(0, suffix?.index), line: suffix?.[1] ?? suffix?.[2] };
}

/** The file that a word such as `src/a.go:12` names, if it looks like one. */
export function placeIn(word: string): Place | undefined {
  if (word.length > longestPath) return undefined;
  const place = split(word);
  return fileName.test(place.path) && (place.path.includes("/") || usualEnding.test(place.path)) ? place : undefined;
}

/** The file or folder that a link leads to, unless it has a scheme or a host, or is a mere anchor. */
export function placeAt(address: string): Place | undefined {
  const { path, line } = split(address.replace(/^file:\/\/(?=\/)/, ""));
  if (/^(?:[\w+.-]+:|\/\/|#|$)/.test(path)) return undefined;
  try {
    return { path: decodeURIComponent(path.replace(/#.*/, "")), line };
  } catch {
    return { path, line }; // a percent sign that escapes nothing
  }
}

/** Splits prose around words with a slash, which come at the odd indexes. */
export const aroundPaths = (prose: string) =>
  prose.split(/(?<![\w./@+~:-])([\w.@+-]{0,100}\/[\w./@+-]{0,200}\w(?::\d+){0,2})/);
