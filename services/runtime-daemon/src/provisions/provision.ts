import type { IncomingMessage, ServerResponse } from 'node:http';
import type { SecureContext } from 'node:tls';

/** A directory or file that a run sees at another path than its own. */
export interface View {
  source: string;
  place: string;
  isWritable: boolean;
}

/** The files that a command sees besides the system's. Links on the way to each are kept, and a missing path is passed over. */
export interface Files {
  readable?: string[];
  writable?: string[];
  /** Files and directories within the others that are to look empty. */
  hidden?: string[];
  views?: View[];
}

/** @param path What follows the route's name in the request, with its query. It starts with a slash, or is empty. */
export type Route = (request: IncomingMessage, response: ServerResponse, path: string) => unknown;

/** A host for which the daemon answers the run's requests itself. */
export interface Origin {
  route: Route;
  /** The certificate that it answers with, unless the host speaks plain HTTP. */
  identity?: SecureContext;
}

/** One part of what a run is given. Its sandbox is the sum of these, and holds nothing else. */
export interface Provision extends Files {
  /** Changes to what the tool inherits. An undefined value removes its variable, and an agent's own variables win. */
  env?: Record<string, string | undefined>;
  /** Files that are written anew in the run's own home at each start, by their paths in it. */
  homeFiles?: Record<string, string>;
  /** Links that are made in the run's own home, with their targets. */
  homeLinks?: Record<string, string>;
  /** Each `HOST[:PORT]` that the run reaches wherever it lies, on any network setting. Only the machine may name these. */
  hosts?: string[];
  /** What the daemon serves to this run alone, under `doorUrl/NAME`, while a turn is in progress. */
  routes?: Record<string, Route>;
  /** The same for whole hosts, each by its `HOST:PORT`. */
  origins?: Record<string, Origin>;
  /** Values to mask in the run's output. They are read again before each piece of it. */
  secrets?: string[];
  /** What is still being found out. The sandbox's network is made meanwhile, and the command waits for both. */
  pending?: Promise<Files>;
  /** Called when a process that waited begins another turn, which does not wait for it. */
  beforeTurn?: () => void;
  /** Each turn, the first one too, waits for this before it begins. */
  admitTurn?: () => unknown;
  /** Called when a turn has ended and the process goes on waiting. */
  afterTurn?: () => unknown;
  /** Called once the sandbox's processes have ended. */
  close?: () => unknown;
}

export function sumOfFiles(parts: Files[]): Required<Files> {
  return {
    readable: parts.flatMap(({ readable = [] }) => readable),
    writable: parts.flatMap(({ writable = [] }) => writable),
    hidden: parts.flatMap(({ hidden = [] }) => hidden),
    views: parts.flatMap(({ views = [] }) => views),
  };
}
