import { stored } from "./stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");
