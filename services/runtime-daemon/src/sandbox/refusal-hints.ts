/** The kernel refuses a path or an address without telling the daemon, so those are recognised in what a command printed. */
import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join, normalize } from 'node:path';
import { isLoopback, isPublic } from '../network/addresses.js';
import { privateHostNotice } from '../network/reach.js';
import { mountHolding, showsTheMachine, type Layout } from '../provisions/layout.js';
import { isWithin, lstatIfThere } from '../system/paths.js';

/** An error is usually at one end of the output. */
const READ_AT_EACH_END = 8 * 1024;
const MAX_LINE_LENGTH = 1_000;
const MAX_LINES = 10;

const MISSING = /no such file|does not exist|not found|ENOENT|nonexistent/i;
const READ_ONLY = /read-only file system|EROFS/i;
const NO_ROUTE = /no route to host|unreachable|EHOSTUNREACH|ENETUNREACH|(failed|unable|could ?n[o']t) (to )?connect/i;
const REFUSED = /refused|ECONNREFUSED|(failed|unable|could ?n[o']t) (to )?connect/i;
const SIGNS = [MISSING, READ_ONLY, NO_ROUTE, REFUSED];
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port )?(\d{2,5})\b/;
const PATH = /(?<![\w.:/-])~?\/[^\s:'"`‘’,;()]+/g;
const ADDRESS = /\b(\d{1,3}(?:\.\d{1,3}){3})(?:(?::|,? port )(\d{1,5}))?/g;

/** A machine keeps data in these, and an unknown path elsewhere is more likely a web route or a typing error. */
const DATA_ROOTS = /^\/(home|root|Users|Volumes|srv|mnt|media|data|var|run)\/./;

export interface Sight {
  layout: Layout;
  homePlace: string;
  /** Retinue's own directories, which no flag allows. */
  unallowable: string[];
  /** The run is for the machine's owner, who may learn what is on it. For anyone else nothing is looked up. */
  isOwners: boolean;
}

function hintForPath(path: string, isWrite: boolean, { layout, homePlace, unallowable, isOwners }: Sight): string[] {
  const holder = mountHolding(layout.mounts, path);
  if (unallowable.some((directory) => isWithin(path, directory) && !isWithin(homePlace, directory))) return [];
  const flag = "The machine's owner can allow it by starting the daemon with --allow-path";
  if (isWrite) return holder?.kind === 'writable' ? [] : [`The sandbox lets no run write ${path}. ${flag} ${path}:rw.`];
  const isInHome = holder?.place === homePlace;
  if (showsTheMachine(holder) || holder?.kind === 'hidden') return [];
  const mayBeThere = isOwners ? lstatIfThere(path) !== undefined : isInHome || (!holder && DATA_ROOTS.test(path));
  return mayBeThere ? [`The sandbox does not show the machine's ${path}. ${flag} ${path}.`] : [];
}

/** Linux lists each listening socket with its port in hex, and no peer. */
function machineListensOn(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A`, 'i');
  return ['/proc/net/tcp', '/proc/net/tcp6'].some(
    (table) => existsSync(table) && listening.test(readFileSync(table, 'latin1')),
  );
}

/** What to tell the person about the refusals in a tool call's output. */
export function refusalHints(output: string, sight: Sight): string[] {
  const isLong = output.length > 2 * READ_AT_EACH_END;
  const text = isLong ? `${output.slice(0, READ_AT_EACH_END)}\n${output.slice(-READ_AT_EACH_END)}` : output;
  return [...new Set(text.split('\n'))]
    .filter((line) => line.length <= MAX_LINE_LENGTH && SIGNS.some((sign) => sign.test(line)))
    .slice(0, MAX_LINES)
    .flatMap((line) => {
      const local = REFUSED.test(line) && LOOPBACK_PORT.exec(line)?.[1];
      if (local)
        return sight.isOwners && machineListensOn(Number(local)) ? [privateHostNotice(`localhost:${local}`)] : [];
      if (NO_ROUTE.test(line))
        return [...line.matchAll(ADDRESS)]
          .filter(
            ([, address]) =>
              isIP(address!) && !isPublic(address!) && !isLoopback(address!) && !/^(0|240)\./.test(address!),
          )
          .map(([, address, port]) => privateHostNotice(port ? `${address}:${port}` : address!));
      const isWrite = READ_ONLY.test(line);
      if (!isWrite && !MISSING.test(line)) return [];
      return [...line.matchAll(PATH)]
        .map(([found]) =>
          normalize(found.startsWith('~') ? join(sight.homePlace, found.slice(1)) : found).replace(/(?<=\w)[./]$/, ''),
        )
        .filter((path) => !/^\/(bin|usr|proc|dev)\/(\w*sh|bin\/\w+)$/.test(path))
        .flatMap((path) => hintForPath(path, isWrite, sight));
    });
}
