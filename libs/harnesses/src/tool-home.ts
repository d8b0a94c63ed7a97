/** What a descriptor says of a tool's settings, sign-ins and model keys on a machine. */
import type { Loose } from './loose-json.js';

/** The tool's own files on this machine. */
export interface MachineFiles {
  /** What the tool inherits from the daemon. */
  env: Record<string, string>;
  /** The tool's home. A relative path below is relative to this, and `$NAME` is the JSON in that variable. */
  home: string;
  /** Empty if there is no such file. */
  text: (path: string) => string;
  /** Parsed as TOML, YAML, a `.env` file or lenient JSON, by its extension. Empty if it is missing; throws if it is broken. */
  config: (path: string) => Loose;
}

/** Where the tool keeps its settings and sign-in on a machine. */
export interface ToolHome {
  /** Relative to the user's home. */
  path: string;
  /** The variable that moves it. */
  variable?: string;
  /** The variable names the directory that holds `path`, and not the tool's home itself. */
  variableNamesParent?: true;
  /**
   * What a sandboxed run sees of it, besides its sign-ins and the entries that every tool has. Paths are separated by
   * white space, and `*` matches within one name. A run has copies of the files, and the folders read-only.
   */
  shows: string;
  /** The same for what lies elsewhere, by absolute paths. */
  beside?: (machine: MachineFiles) => (string | undefined)[];
  /** Other variables that name one of those paths. */
  movedBy?: string[];
  /** By a file's name, takes from it what concerns the owner's other work. */
  trim?: Record<string, (config: Loose) => Loose>;
  /** Where the tool finds more variables. With `wins`, they beat those of its environment. */
  envFiles?: (Field & { wins?: true })[];
  signIns?: SignIn[];
  /** Names its stored keys, if it has any in a form that the daemon cannot read. */
  sealedKeys?: (machine: MachineFiles) => string | undefined;
  /**
   * The tool is pointed at a home of the conversation's own, because `launch` writes there. That has links to the
   * machine's entries but for those that match `private`. With `onlyForSkills`, an agent that has the real home and no
   * skills uses the machine's. `source` is for a tool whose home can name another as the one in use.
   */
  mirror?: { private: RegExp; onlyForSkills?: true; source?: (machine: MachineFiles) => string };
  /** Without a mirror: the folders in it that stay the conversation's own even where a run has the real home. */
  sessionStores?: string[];
  /** The machine's own skills, in or relative to it. `skills` by default. */
  skills?: string;
}

/** A JSON file with tokens that the tool renews. Each field is a dotted path within one entry, and lists are of words. */
export interface SignIn {
  /** What it is, for the owner who shares the runtime. */
  label: string;
  /** As in `shows`. It may start with `~/` or with an XDG variable. */
  file: string;
  /** Where its entries lie, with `*` for any key. By default the file is one entry. */
  entries?: string;
  /** Only `tokens` and `times` ever return to the machine. The first token is the one that expires. */
  tokens: string;
  /** Numbers or dates. A refresh never lowers the first. */
  times?: string;
  /** The one of `times` at which the first token expires, if that is not a JWT. */
  expiry?: string;
  /** These must stay as they are. */
  account?: string;
  /** On macOS, the keychain item that the tool uses in place of the file. */
  keychain?: (env: Record<string, string>) => string;
}

/** The label of a tool's own sign-ins to MCP servers. */
export const SERVER_SIGN_INS = 'sign-ins to MCP servers';

export interface Field {
  file: string;
  path: (string | number)[];
}

/** A variable's name, or a field. A field whose value names a variable counts as that variable. */
export type Setting = string | Field;

/** One place that the tool sends model requests to. */
export interface ModelEndpoint {
  /** Each place where a key for it may be. */
  keys: Setting[];
  /** Each way to set its base URL, the strongest first. With none, the tool has no use for the keys and is not given them. */
  url: Setting[];
  defaultUrl?: string;
}

const XDG_DEFAULTS = { CONFIG: '.config', DATA: '.local/share', STATE: '.local/state', CACHE: '.cache' };

/** Each XDG variable, with the folder in the user's home that it replaces. */
export const XDG_FOLDERS = Object.entries(XDG_DEFAULTS).map(([kind, usual]) => ({
  variable: `XDG_${kind}_HOME`,
  usual,
}));

/** Fills in a leading `~`, `$HOME` or XDG variable. */
export const expandPath = (path: string, env: Record<string, string>): string =>
  path.replace(
    /^(?:~|\$\{?HOME\}?|\$XDG_(CONFIG|DATA|STATE|CACHE)_HOME)(?=\/|$)/,
    (_, kind?: keyof typeof XDG_DEFAULTS) =>
      kind ? env[`XDG_${kind}_HOME`] || `${env.HOME}/${XDG_DEFAULTS[kind]}` : env.HOME!,
  );
