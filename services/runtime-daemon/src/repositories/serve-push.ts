/** Takes a run's push, judges it, and makes the same push to the remote. The run gets the remote's answer. */
import { Readable } from 'node:stream';
import { words } from '@retinue/harnesses';
import { spellingFor } from './branch.js';
import type { Exchange } from './exchange.js';
import { GitFailure, quote } from './git.js';
import { isMirrored, objectFormatOf } from './listing.js';
import { namedBetween } from './named-addresses.js';
import { advertisement, FLUSH, PacketReader, section, sideBand } from './packets.js';
import { isAllowed, isNothing, isOwn, refusalOfOption, refusalOfRef, type RefUpdate } from './push-rules.js';

const MAX_PACK_BYTES = 2 * 2 ** 30;
const MAX_LINES = 1_000;
const MAX_MESSAGE_LENGTH = 16_000;

const CAPABILITIES = words('report-status side-band-64k delete-refs ofs-delta atomic push-options');

interface Push {
  updates: RefUpdate[];
  capabilities: string[];
  options: string[];
}

interface Verdict {
  message: string;
  /** Why a ref was not updated, or nothing if it was. */
  failureOf: (name: string) => string | undefined;
}

class RefusedPush extends Error {}

export async function advertisePush({ response, mirror, listing, rules }: Exchange): Promise<void> {
  const refs = [...listing.refs].filter(
    ([name]) => !name.endsWith('^{}') && (isMirrored(name) || isAllowed(rules, name)),
  );
  // Git leaves out of its pack all that these lead to.
  await mirror.obtain(
    refs.map(([, id]) => id),
    listing,
  );
  response
    .writeHead(200, { 'content-type': 'application/x-git-receive-pack-advertisement' })
    .end(advertisement('git-receive-pack', refs, [...CAPABILITIES, `object-format=${objectFormatOf(listing)}`]));
}

async function readPush(reader: PacketReader): Promise<Push> {
  const lines = (await reader.section(MAX_LINES)).filter((line) => !line.startsWith('shallow '));
  const capabilities = words(lines[0]?.split('\0')[1] ?? '');
  const updates = lines.map((line) => {
    const [, from, to, name] = /^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) ([^\0\n]{1,1000})(?:\0|$)/.exec(line) ?? [];
    if (!name) throw new GitFailure("The push is not in git's format.");
    return { from: from!, to: to!, name };
  });
  return {
    updates,
    capabilities,
    options: capabilities.includes('push-options') ? await reader.section(MAX_LINES) : [],
  };
}

/** Any other branch counts as the repository's own history, whose submodules the daemon would then carry. */
async function assertNamesNothingNew(
  { mirror, rules, isCarried }: Exchange,
  cwd: string,
  { updates }: Push,
): Promise<void> {
  const tips = updates.filter(({ name, to }) => !isOwn(rules, name) && !isNothing(to)).map(({ to }) => to);
  if (tips.length === 0) return;
  const { notes, git, remote } = mirror;
  const ask = (input: string, ...args: string[]) => git.run({ cwd, asOwner: true, input }, '--git-dir=.', ...args);
  const { submodules, lfsServers, isWhole } = await namedBetween(ask, remote.url, { tips, known: notes.tips });
  if (!isWhole) throw new RefusedPush('The sandbox refused a push with too many changes to its submodules to check.');
  const added = submodules.find((url) => !isCarried(url));
  if (added)
    throw new RefusedPush(
      `The sandbox refused a push that adds the submodule ${added} outside the run's own branch. An admin can allow it: retinue repo add ${added}`,
    );
  if (lfsServers.some((url) => !notes.lfsServers.includes(url)))
    throw new RefusedPush("The sandbox refused a push that names a new LFS server outside the run's own branch.");
}

async function passOn({ mirror }: Exchange, cwd: string, { updates, capabilities, options }: Push): Promise<Verdict> {
  const { stdout, stderr } = await mirror.git.attempt(
    mirror.contact(cwd, []),
    ...words('--git-dir=. push --porcelain --progress --no-verify --no-follow-tags --recurse-submodules=no'),
    // In a sandbox it does no harm to run the hooks of a repository that another user owns.
    ...(mirror.remote.isConfined ? ["--receive-pack=git -c 'safe.directory=*' receive-pack"] : []),
    ...(capabilities.includes('atomic') ? ['--atomic'] : []),
    ...options.map((option) => `--push-option=${option}`),
    // The run's git has judged whether to force, against these values.
    ...updates.map(({ name, from }) => `--force-with-lease=${name}:${isNothing(from) ? '' : from}`),
    '--',
    mirror.address,
    ...updates.map(({ name, to }) => `${isNothing(to) ? '' : to}:${name}`),
  );
  const results = [...stdout.matchAll(/^(.)\t[^:\t]*:([^\t]+)\t(.*)$/gm)];
  const said = quote(stderr, MAX_MESSAGE_LENGTH).split('\n');
  return {
    message: (results.length > 0 ? said.filter((line) => line.startsWith('remote:')) : said)
      .map((line) => line.replace(/^remote: ?/, '').trimEnd())
      .join('\n'),
    failureOf(name) {
      const own = results.filter((result) => result[2] === name);
      if (own.length === 0) return 'the remote did not take it';
      const summary = own.find(([, flag]) => flag === '!')?.[3];
      return summary && quote(/\((.*)\)$/.exec(summary)?.[1] ?? summary);
    },
  };
}

/** The remote may have got a branch that is in the way since the checkout was made. */
function refusalOfSpelling({ listing, rules }: Exchange, name: string): string | undefined {
  if (!isOwn(rules, name)) return undefined;
  const branch = name.replace('refs/heads/', '');
  const usable = spellingFor(branch, listing);
  return usable === branch
    ? undefined
    : `On this remote the branch ${branch} has to be called ${usable}. Run: git branch -m ${usable} && git push -u origin ${usable}`;
}

async function judge(exchange: Exchange, push: Push, reader: PacketReader): Promise<Verdict> {
  const { mirror, listing, rules } = exchange;
  const refusal = [
    ...push.updates.map(
      ({ name, to }) => refusalOfRef(rules, name, isNothing(to)) ?? refusalOfSpelling(exchange, name),
    ),
    ...push.options.map(refusalOfOption),
  ].find(Boolean);
  if (refusal) throw new RefusedPush(refusal);
  return mirror.withQuarantine(listing, async (cwd) => {
    if (push.updates.some(({ to }) => !isNothing(to)))
      await mirror.git.run(
        { cwd, asOwner: true, input: Readable.from(reader.rest()) },
        ...words(`--git-dir=. index-pack --stdin --fix-thin -v --max-input-size=${MAX_PACK_BYTES}`),
      );
    await assertNamesNothingNew(exchange, cwd, push);
    return passOn(exchange, cwd, push);
  });
}

export async function servePush(exchange: Exchange): Promise<void> {
  const { request, response, notice } = exchange;
  const reader = new PacketReader(request);
  const push = await readPush(reader);
  response.setHeader('content-type', 'application/x-git-receive-pack-result');
  // Before a large push, git sends an empty one to see whether it must sign in.
  if (push.updates.length === 0) return void response.end();

  const { message, failureOf } = await judge(exchange, push, reader).catch((error: Error): Verdict => {
    const isRefused = error instanceof RefusedPush;
    if (isRefused) notice(error.message);
    else if (!(error instanceof GitFailure)) throw error;
    return {
      message: error.message,
      failureOf: () => (isRefused ? 'refused by the sandbox' : 'it could not be passed on'),
    };
  });
  await reader.drain();
  const report = section([
    'unpack ok',
    ...push.updates.map(({ name }) => (failureOf(name) ? `ng ${name} ${failureOf(name)}` : `ok ${name}`)),
  ]);
  if (!push.capabilities.includes('side-band-64k')) return void response.end(report);
  response.end(
    Buffer.concat([sideBand(2, Buffer.from(message && `${message}\n`)), sideBand(1, report), Buffer.from(FLUSH)]),
  );
}
