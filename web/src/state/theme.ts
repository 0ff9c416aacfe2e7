import { stored } from "../lib/stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");
