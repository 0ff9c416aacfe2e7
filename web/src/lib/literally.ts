/** The source of a regular expression that matches just this text. RegExp.escape is too new for many phones. */
export const literally = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
