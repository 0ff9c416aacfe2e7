/** How the server puts a small text file into a message. A message that was cut may lack the end. */
export const attached = /(?:^|\n\n)<file name="([^\n]*)">\n(.*?)(?:\n<\/file>|$)/gs;

/** A row's text in brief, with each attached file's name in place of its content. */
export const withFileNames = (text: string) => text.replace(attached, "\n[$1]").trim();
