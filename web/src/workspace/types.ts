import type { components } from "../api/schema";

type Schemas = components["schemas"];

export type FolderFile = Schemas["File"];
export type Job = Schemas["Job"];
export type Terminal = Schemas["Terminal"];
export type TerminalInput = Schemas["TerminalInput"];
export type TerminalList = Schemas["TerminalList"];
export type TerminalOutput = Schemas["TerminalOutput"];
export type TerminalSize = Schemas["TerminalSize"];
